//! Processes, worked by hand.

use std::cell::RefCell;
use std::future::{pending, poll_fn};
use std::pin::pin;

use simprove_core::distribution::Distribution;
use simprove_sim::engine::{Processes, Simulation};
use simprove_sim::{Claim, Discipline, ResourcePlan};

use crate::support::assert_metrics;

#[test]
fn ties_go_in_the_order_of_scheduling_and_woken_processes_first() {
    let (sim, log) = (&Simulation::new(0), &RefCell::new(String::new()));
    let desk = sim.resource("desk", 1);
    sim.run(None, 0.0, |processes| {
        processes.spawn(async move {
            desk.acquire().await.work(5.0).await;
            log.borrow_mut().push('a');
        });
        for name in ['c', 'd'] {
            processes.spawn(async move {
                sim.hold(5.0).await;
                log.borrow_mut().push(name);
            });
        }
        processes.spawn(async move {
            let granted = desk.request_within(Claim::default(), 5.0).await.is_some();
            log.borrow_mut().push(if granted { 'b' } else { '!' });
        });
    })
    .unwrap();
    assert_eq!(*log.borrow(), "abcd");
}

#[test]
fn disciplines_order_the_queue() {
    let orders = [
        (Discipline::Fifo, [0, 1, 2, 3]),
        (Discipline::Lifo, [0, 3, 2, 1]),
        (Discipline::Priority, [0, 2, 1, 3]),
    ];
    for (discipline, expected) in orders {
        let (sim, served) = (&Simulation::new(0), &RefCell::new(Vec::new()));
        let desk = sim.resource("desk", ResourcePlan::new(1).discipline(discipline));
        let customer = async |(i, priority)| {
            desk.request(Claim { priority, units: 1 }).await.work(1.0).await;
            served.borrow_mut().push(i);
        };
        let customers = [9.0, 2.0, -1.0, 2.0].into_iter().enumerate().map(customer);
        sim.run(None, 0.0, |processes| customers.for_each(|it| processes.spawn(it))).unwrap();
        assert_eq!(*served.borrow(), expected);
    }
}

#[test]
fn a_full_store_holds_up_its_producer() {
    for (capacity, put_times) in [(0, [10.0, 20.0, 30.0]), (1, [0.0, 10.0, 20.0]), (5, [0.0; 3])] {
        let (sim, times) = (&Simulation::new(0), &RefCell::new(Vec::new()));
        let belt = &sim.store("belt", Some(capacity));
        sim.run(None, 0.0, |processes| {
            processes.spawn(async move {
                for item in 0..3 {
                    belt.put(item).await;
                    times.borrow_mut().push(sim.now());
                }
            });
            processes.spawn(async move {
                for item in 0..3 {
                    sim.hold(10.0).await;
                    assert_eq!(belt.get().await, item);
                }
                assert_eq!(belt.get_within(10.0).await, None);
                belt.put(7).await;
            });
        })
        .unwrap();
        assert_eq!((&**times.borrow(), sim.now()), (&put_times[..], 40.0));
        let mean = [0.0, 30.0 / 40.0, 60.0 / 40.0][capacity.min(2)];
        assert_metrics(&sim.metrics(), &[("store.belt.mean", mean)]);
    }
}

#[test]
fn an_item_promised_to_a_waiting_getter_is_not_taken_by_another() {
    let sim = &Simulation::new(0);
    let (belt, got) = (&sim.store("belt", None), sim.counter("got"));
    sim.run(None, 0.0, |processes| {
        processes.spawn(async move { got.add(belt.get_within(3.0).await.unwrap()) });
        processes.spawn(async move {
            sim.hold(3.0).await;
            belt.put(1.0).await;
            belt.put(20.0).await;
            assert_eq!([belt.try_get(), belt.try_get()], [Some(20.0), None]);
        });
    })
    .unwrap();
    assert_eq!(got.total(), 1.0);
}

#[test]
fn instruments_restart_at_the_warm_up_and_count_the_unfinished() {
    let sim = &Simulation::new(0);
    let (sizes, tank, guests) = (sim.tally("size"), sim.level("tank", 0.0), sim.entities("guest"));
    sim.run(Some(6.0), 2.0, |processes| {
        processes.spawn(async move {
            let _staying = guests.enter();
            loop {
                let guest = guests.enter();
                sim.hold(1.0).await;
                guest.abandon();
                sizes.observe(sim.now());
                tank.add(1.0);
            }
        });
    })
    .unwrap();
    let expected = [
        ("size.count", 4.0),
        ("size.p50", 4.5),
        ("tank.mean", 3.5),
        ("tank.last", 6.0),
        ("entity.guest.lost_share", 1.0),
        ("entity.guest.in_system", 2.0),
        ("entity.guest.time_in_system.max", 6.0),
    ];
    assert_metrics(&sim.metrics(), &expected);
}

#[test]
fn work_waits_for_a_unit_that_broke_while_it_was_held() {
    let sim = &Simulation::new(0);
    let [up, down] = [4.0, 2.0].map(|time| Distribution::constant(time).unwrap());
    let lathe = sim.resource("lathe", ResourcePlan::new(1).breakdowns(up, down));
    sim.run(None, 0.0, |processes| {
        processes.spawn(async move {
            let grant = lathe.acquire().await;
            sim.hold(5.0).await;
            grant.work(1.0).await;
        });
    })
    .unwrap();
    assert_eq!(sim.now(), 7.0);
}

#[test]
fn misuse_is_an_error() {
    fn error(start: impl for<'a> FnOnce(&'a Simulation, &Processes<'a>)) -> String {
        let sim = Simulation::new(0);
        sim.run(None, 0.0, |processes| start(&sim, processes)).unwrap_err().to_string()
    }
    assert!(error(|sim, processes| processes.spawn(sim.hold(f64::NAN))).contains("NaN"));
    assert!(error(|_, processes| processes.spawn(pending())).contains("outside the simulation"));
    assert!(error(|sim, _| sim.counter("x").add(sim.counter("x").total())).contains("called `x`"));
    let both = error(|sim, processes| {
        processes.spawn(async move {
            let (mut first, mut second) = (pin!(sim.hold(1.0)), pin!(sim.hold(2.0)));
            poll_fn(|context| [first.as_mut().poll(context), second.as_mut().poll(context)][0])
                .await;
        });
    });
    assert!(both.contains("two things at once"));
    let flood = error(|sim, processes| {
        processes.spawn(async move {
            let store = sim.store("flood", None);
            loop {
                store.put(0_u8).await;
            }
        });
    });
    assert!(flood.contains("limit of 2,000,000 items"));
}
