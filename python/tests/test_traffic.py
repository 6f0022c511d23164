import http.server
import json
import math
import pickle
import threading

import numpy as np
import pytest
from conftest import EXAMPLES, command_line

import simprove as sp

NET, TRIPS = (EXAMPLES / "braess" / f"braess_{kind}.tntp" for kind in ("net", "trips"))


def printed(*arguments, status=0):
    return json.loads(command_line(*arguments, "--json", status=status).stdout)


def test_two_parallel_links_from_arrays_split_where_their_costs_meet():
    # 10 + v / 10 = 15 + 3 (100 - v) / 20 at v = 80.
    net = sp.traffic.Network([1, 1], [2, 2], 100, [10, 15], zones=2, b=1, power=1)
    trips = [[0, 100], [0, 0]]
    found = sp.traffic.assign(net, trips, gap=1e-13)
    assert found.feasible and found.converged and found.so_relative_gap is None
    assert found.flows == pytest.approx([80, 20]) and found.costs == pytest.approx([18, 18])
    assert found.zone_costs() == pytest.approx(np.array([[0, 18], [math.inf, 0]]))
    assert found.to_pandas()["flow"].sum() == pytest.approx(100)
    assert "Certified user equilibrium" in repr(found)
    tolled = net.replace(toll=[5, 0], toll_factor=1)
    assert sp.traffic.assign(tolled, trips, start=found).flows == pytest.approx([60, 40])
    assert sp.traffic.assign(net, trips, system_optimum=True).flows == pytest.approx([70, 30])
    copy = pickle.loads(pickle.dumps(found))
    assert copy == found and list(copy.flows) == list(found.flows) and len(copy.network) == 2


def test_flows_are_certified_by_link_origin_or_path():
    net, trips = sp.traffic.builtin("braess")
    assert sp.traffic.scenario_hash(net, trips).startswith("cf00f411")
    by_link = sp.traffic.certify(net, trips, [4, 2, 2, 2, 4])
    assert by_link["relative_gap"] == pytest.approx(3.6231883e-9)
    by_origin = sp.traffic.certify(net, trips, [[4, 2, 2, 2, 4], [0] * 5])
    by_path = sp.traffic.certify(net, trips, paths=[([0, 3], 2), ([1, 4], 2), ([0, 2, 4], 2)])
    assert by_origin.relative_gap == by_path.relative_gap == by_link.relative_gap
    assert "Feasible" in repr(by_link)
    short = sp.traffic.certify(net, trips, [2, 1, 1, 1, 2])
    assert not short.feasible and math.isnan(short.relative_gap) and "balance" in short.reason


def test_stochastic_route_choice_picks_its_solver():
    found = sp.traffic.assign(*sp.traffic.builtin("tworoute"), logit=0.5)
    assert found.solver == "sue-msa" and found.flows[0] == pytest.approx(2.2990959, abs=1e-3)


def test_a_run_that_is_cut_short_warns_and_progress_can_end_one():
    city, seen = sp.traffic.generate_city(400, 20), []
    with pytest.warns(RuntimeWarning, match="Not converged"):
        found = sp.traffic.assign(*city, iterations=2, progress=lambda *at: seen.append(at))
    assert not found.converged and seen == [(at["iteration"], at["gap"]) for at in found.history]
    with pytest.raises(ZeroDivisionError):
        sp.traffic.assign(*city, progress=lambda *at: 1 / 0)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: sp.traffic.Network([1, 2], [2, 1, 1], 1, 1, zones=2), "one for each link"),
        (lambda: sp.traffic.Network([1.5], [2], 1, 1, zones=2), "tail node is 1.5"),
        (lambda: sp.traffic.Network([1], [1e12], 1, 1, zones=2), "node"),
        (lambda: sp.traffic.Network([1], [2], 0, 1, zones=2), "capacity is 0"),
        (lambda: sp.traffic.Network.read(NET).replace(tolls=1), "no `tolls`"),
        (lambda: sp.traffic.assign(NET, np.ones((3, 3))), "2 × 2 matrix"),
        (lambda: sp.traffic.assign(NET, [[0, 0], [1, 0]]), "from zone 2 to zone 1"),
        (lambda: sp.traffic.assign(NET, TRIPS, solver="bwf"), "`bfw`"),
        (lambda: sp.traffic.assign(NET, TRIPS, gap=-1), "gap is -1"),
        (lambda: sp.traffic.certify(NET, TRIPS, [1, 2]), "2 flows for 5 links"),
    ],
)
def test_bad_input_is_a_config_error(call, said):
    with pytest.raises(sp.ConfigError, match=said):
        call()


def test_the_commands_write_what_certify_reads(write, tmp_path):
    files = ["--flows", "f.tntp", "--paths", "p.csv", "--zone-costs", "z.csv", "--out", "kept"]
    result = printed("assign", NET, TRIPS, *files)
    assert result["feasible"] and result["tstt"] == 4000 * 91
    assert json.loads((tmp_path / "kept" / "result.json").read_text()) == result
    assert "1,2,91" in (tmp_path / "z.csv").read_text()
    for flows in ["f.tntp", "p.csv", "kept/flows.csv"]:
        assert printed("certify", NET, TRIPS, flows)["beckmann_objective"] == 204_000
    command_line("report", "kept")
    assert "already holds" in command_line("assign", NET, TRIPS, "--out", "kept", status=2).stderr
    own = write("own.tntp", NET.read_text())
    assert "input file" in command_line("assign", own, TRIPS, "--flows", own, status=2).stderr
    bad = write("bad.tntp", NET.read_text().replace("  3     2 ", "  3     2146237932 "))
    assert printed("assign", bad, TRIPS, status=2)["error"]["line"] == 13


def test_optimize_finds_a_toll_that_undoes_the_paradox(tmp_path):
    result = printed("optimize", EXAMPLES / "braess" / "study.yaml", "--out", tmp_path / "out")
    assert result["best_parameters"]["bridge"] == pytest.approx(22, abs=1)
    assert result["best_value"] == pytest.approx(74.8, abs=0.6)


def test_fetch_refuses_a_file_with_the_wrong_checksum(tmp_path):
    class Impostor(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"not a network")

    with http.server.HTTPServer(("127.0.0.1", 0), Impostor) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        mirror = f"http://127.0.0.1:{server.server_port}"
        done = command_line(
            "fetch", "siouxfalls", "--mirror", mirror, "--cache", tmp_path, status=1
        )
    assert "checksum" in done.stderr and not any(tmp_path.iterdir())
