//! Files as they are published, as users save them, and as accidents leave them.

use simprove_core::{ErrorKind, Result};
use tempfile::TempDir;

use super::*;

const NET: &str = "<NUMBER OF ZONES> 2\n<NUMBER OF NODES> 4\n<FIRST THRU NODE> 3\n\
    <NUMBER OF LINKS> 4\n<END OF METADATA>\n~ tail head\n\
    \t1\t3\t100\t2.5\t0\t0\t0\t0\t0\t1\t;\n\
    \t3\t4\t100\t1\t1.5\t0.15\t4\t0\t7\t1\t;\n\
    \t3\t4\t150\t1\t2\t4.3e-71\t16.83\t0\t0\t1\t;\n\
    \t4\t2\t100\t1\t0\t0\t0\t0\t0\t1\t;\n";
const TRIPS: &str = "<NUMBER OF ZONES> 2\n<TOTAL OD FLOW> 309\n<END OF METADATA>\n\n\
    Origin 1\n 1 : 9; 2 : 300.0;\nOrigin 2\n";

fn written(folder: &TempDir, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, content).unwrap();
    path
}

fn read_in(
    folder: &TempDir,
    net: impl AsRef<[u8]>,
    trips: impl AsRef<[u8]>,
    factors: Factors,
) -> Result<Scenario> {
    Scenario::read(
        &written(folder, "a_net.tntp", net),
        &written(folder, "a_trips.tntp", trips),
        factors,
        ONE,
    )
}

fn read(net: impl AsRef<[u8]>, trips: impl AsRef<[u8]>) -> Result<Scenario> {
    read_in(&TempDir::new().unwrap(), net, trips, Factors::default())
}

#[test]
fn quirks_do_not_change_what_is_read() {
    let clean = read(NET, TRIPS).unwrap();
    assert_eq!(
        (clean.demand().total(), clean.demand().pairs(), clean.network().links()[2].b),
        (309.0, 1, 4.3e-71)
    );
    assert!(
        clean.notes[0].contains("1 link parallel") && clean.notes[1].contains("ignore the toll")
    );
    let quirks: [fn(&str) -> String; 11] = [
        |text| text.replace('\n', "\r\n"),
        |text| text.replace('\n', "\r"),
        |text| text.replace('\t', "  ").replace('\n', "\t\n\t\n"),
        |text| text.replace("\t;", ";").replace("\n\t", "\n").replace(" : ", ":"),
        |text| text.replace(';', " ").trim_end().into(),
        |text| format!("\u{feff}Our town\n<ORIGINAL HEADER>~ a ~ b\n{text}"),
        |text| text.replace("METADATA>", "METADATA> of 2010"),
        |text| text.replace("<END OF METADATA>", ""),
        |text| text.replace("100", "1.00000E+002").replace("Origin 2\n", "~ none\n"),
        |text| {
            text.replace("1 : 9; 2 : 300.0;", "2 : 300;\n1 : 9 ;")
                .replace("Origin 2", "Origin\t2\n1 : 0.0;")
        },
        str::to_lowercase,
    ];
    for (number, quirk) in quirks.iter().enumerate() {
        assert_eq!(read(quirk(NET), quirk(TRIPS)).unwrap().hash(), clean.hash(), "quirk {number}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{NET}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16, TRIPS).unwrap().hash(), clean.hash());
    assert!(read(NET, TRIPS.replace("309", "900")).unwrap().notes[0].contains("add up to 309"));
}

#[test]
fn a_factor_comes_from_the_caller_then_the_trips_then_the_net() {
    let (net, folder) =
        (format!("<TOLL FACTOR> 0.5\n<DISTANCE FACTOR> 2\n{NET}"), TempDir::new().unwrap());
    let cost = |trips: &str, toll| {
        read_in(&folder, &net, trips, Factors { toll, distance: None })
            .unwrap()
            .link_costs(&[0.0; 4])[1]
    };
    let tagged = format!("<TOLL FACTOR> 1\n{TRIPS}");
    assert_eq!(
        [cost(TRIPS, None), cost(&tagged, None), cost(&tagged, Some(0.0))],
        [7.0, 10.5, 3.5]
    );
}

#[test]
fn a_fault_is_refused_with_its_line_or_its_pair() {
    let in_net = [
        ("\t4\t2\t", "\t2146237932\t2\t", "a_net.tntp:10: the tail node is 2146237932"),
        ("NODES> 4", "NODES> 2146237932", ":2: <NUMBER OF NODES> is 2146237932"),
        ("LINKS> 4", "LINKS> 20000000", ":4: <NUMBER OF LINKS> is 20000000, but the file has 4"),
        ("<FIRST THRU NODE> 3", "", "<FIRST THRU NODE> is missing"),
        ("\t150\t", "\t0\t", ":9: the capacity is 0"),
        ("\t150\t", "\t\t", ":9: the row has 9 values"),
        ("\t1.5\t", "\tinf\t", ":8: the free-flow time is inf"),
        ("\t1.5\t", "\t1,5\t", ":8: expected the free-flow time but found `1,5`"),
        ("\t0.15\t", "\t-1\t", ":8: b is -1"),
        ("\t16.83\t", "\t5000\t", "link 3 (3 → 4) overflows"),
        ("\t4\t2\t", "\t2\t4\t", "no path leads from zone 1 to zone 2"),
    ];
    let in_trips = [
        ("ZONES> 2", "ZONES> 3", "a_trips.tntp:1: the trips have 3 zones"),
        ("2 : 300.0", "7 : 300.0", ":6: the destination is 7"),
        ("2 : 300.0", "2 : -3", ":6: the number of trips is -3"),
        ("2 : 300.0", "2 300", ":6: expected `:`"),
        ("1 : 9", "2 : 9", "from zone 1 to zone 2 are given twice"),
        ("Origin 2", "Origin 1", ":7: origin 1 has a second block"),
        ("Origin 1", "", ":6: expected `Origin`"),
    ];
    let nets = in_net.map(|(old, new, said)| (read(NET.replace(old, new), TRIPS), said));
    let trips = in_trips.map(|(old, new, said)| (read(NET, TRIPS.replace(old, new)), said));
    for (result, said) in nets.into_iter().chain(trips) {
        let error = result.expect_err(said);
        assert!(error.kind() == ErrorKind::BadInput && error.to_string().contains(said), "{error}");
    }
}

#[test]
fn mutated_files_are_refused_or_solved_and_never_panic() {
    let words = [
        "0",
        "-1",
        "9",
        "1e308",
        "1e-320",
        "nan",
        "4000000000",
        "9999999",
        ".",
        ";",
        ":",
        "~",
        "<",
        ">",
        "(",
        "\n",
        "\t",
        "é",
        "\0",
        "Origin 1",
        "<TOLL FACTOR> 3",
    ];
    let (folder, mut accepted) = (TempDir::new().unwrap(), 0);
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1500, |rounds| rounds.parse().unwrap());
    for seed in 0..rounds {
        let mut rng = Stream::new(seed, "mutation");
        let mut texts = [NET, TRIPS, "From To Volume\n1 3 300\n3 4 100.5\n3 4 199.5\n4 2 300\n"]
            .map(|text| text.as_bytes().to_vec());
        for _ in 0..=rng.below(3) {
            let text = &mut texts[rng.below(3)];
            let at = rng.below(text.len() + 1);
            let end = (at + [0, 1, 1, 3, 1000][rng.below(5)]).min(text.len());
            text.splice(at..end, words[rng.below(words.len())].bytes());
        }
        let outcome =
            read_in(&folder, &texts[0], &texts[1], Factors::default()).and_then(|scenario| {
                let found = solved(&scenario, to_gap(1e-9)).result;
                assert!(found.converged, "seed {seed}: {:?}", found.notes);
                accepted += 1;
                Flows::read(&written(&folder, "flow.tntp", &texts[2]), &scenario)?
                    .certify(&certifier(&scenario))
            });
        assert!(
            outcome.err().is_none_or(|error| error.kind() == ErrorKind::BadInput),
            "seed {seed}"
        );
    }
    assert!(accepted > rounds / 10);
}

#[test]
fn what_is_written_reads_back_exactly_on_any_number_of_workers() {
    let (city, folder) = (generate_city(2000, 90, 0, ONE).unwrap(), TempDir::new().unwrap());
    let [net, trips, paths] =
        ["net.tntp", "trips.tntp", "paths.csv"].map(|name| folder.path().join(name));
    write_tntp(&city, &net, &trips).unwrap();
    let again =
        Scenario::read(&net, &trips, Factors::default(), &Workers::new(3).unwrap()).unwrap();
    assert_eq!(again.hash(), city.hash());
    let found = solved(&city, to_gap(1e-2));
    for name in ["flows.CSV", "flows.tntp"] {
        found.write_flows(&folder.path().join(name)).unwrap();
        assert_eq!(read_flows(&folder.path().join(name), &city).unwrap(), found.flows());
    }
    found.write_paths(&paths).unwrap();
    assert_eq!(
        Flows::read(&paths, &city).unwrap(),
        Flows::ByPath(found.paths().unwrap().collect())
    );
}

#[test]
fn flows_are_matched_to_links_by_their_nodes() {
    let (scenario, folder) = (read(NET, TRIPS).unwrap(), TempDir::new().unwrap());
    let flows = |name, text: &str| read_flows(&written(&folder, name, text), &scenario);
    let forms = [
        (
            "a.tntp",
            "<NUMBER OF NODES> -1\n<END OF METADATA>\nTail Head Volume Cost ;\n4 2 4 0 ;\n3 4 2.5 0;\n3 4 3 0;\n1 3 1 0;",
        ),
        ("a.txt", "(1,3) 1.0 \n1.0 \n(3,4) 2.5 0\n(3,4) 3 0\n(4,2) 4 0\n"),
        ("a.csv", "Flows\nVolume;Init_Node;Term_Node\n1;1;3\n2,5;3;4\n3;3;4\n4;4;2\n"),
    ];
    forms
        .into_iter()
        .for_each(|(name, text)| assert_eq!(flows(name, text).unwrap(), [1.0, 2.5, 3.0, 4.0]));
    let refusal = |text| flows("b.tntp", text).unwrap_err().to_string();
    assert!(refusal("1 3 1\n3 4 2\n4 2 4").contains("link 3 (3 → 4) has no flow"));
    assert!(refusal("1 3 1\n1 3 1").contains(":2: there are more rows than links"));
    assert!(refusal("1 3 1\n1 2 1").contains(":2: the network has no link from node 1 to node 2"));
    let trips = written(&folder, "trips.csv", "Origin,Destination,Trips\n1,2,300\n1,1,9\n");
    assert_eq!(&read_demand(&trips, 2, ONE).unwrap(), scenario.demand());
}
