//! Downloads, from a server on this machine.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;

/// The SHA-256 of "abc", from FIPS 180-2.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
const TOWN: PublicNetwork =
    PublicNetwork { folder: "Town", stem: "town", factors: None, checksums: &[ABC, ABC] };

/// Answers one request for each (status, body), then returns the paths that were asked for.
fn serve(answers: Vec<(u32, &'static str)>) -> (String, std::thread::JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}/copy/", listener.local_addr().unwrap());
    let answer = move |(status, body): (u32, &str)| {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
        write!(stream, "HTTP/1.1 {status} -\r\nContent-Length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        request[0].split(' ').nth(1).unwrap().to_owned()
    };
    (address, std::thread::spawn(move || answers.into_iter().map(answer).collect()))
}

#[test]
fn files_are_downloaded_once_and_again_only_if_damaged() {
    let (cache, (address, server)) = (tempfile::tempdir().unwrap(), serve(vec![(200, "abc"); 3]));
    let fetch = || TOWN.fetch(Some(&address), Some(cache.path())).unwrap();
    let first = fetch();
    assert_eq!((first.downloaded, fetch().downloaded, &first.flows), (2, 0, &None));
    assert!(
        first.credit.contains("Transportation Networks for Research")
            && first.terms.contains("academic")
    );
    std::fs::write(&first.trips, "ab").unwrap();
    assert_eq!((fetch().downloaded, std::fs::read(&first.trips).unwrap()), (1, b"abc".into()));
    let asked = ["net", "trips", "trips"].map(|kind| format!("/copy/Town/town_{kind}.tntp"));
    assert_eq!(server.join().unwrap(), asked);
}

#[test]
fn a_wrong_checksum_or_a_missing_file_saves_nothing() {
    let (cache, (address, _)) =
        (tempfile::tempdir().unwrap(), serve(vec![(200, "abd"), (404, "abc")]));
    for cause in ["expected checksum", "404"] {
        let error = TOWN.fetch(Some(&address), Some(cache.path())).unwrap_err();
        assert!(error.cause().contains(cause), "{error}");
    }
    assert_eq!(std::fs::read_dir(cache.path()).unwrap().count(), 0);
    assert!(PublicNetwork::named("Anahiem").unwrap_err().to_string().contains("`Anaheim`"));
}

#[test]
fn the_catalogue_has_the_checksums_of_the_published_files() {
    let Some(cache) = shared("data/tntp") else { return };
    for network in PUBLIC_NETWORKS.iter().filter(|network| cache.join(network.folder).exists()) {
        assert_eq!(network.fetch(Some("nowhere"), Some(&cache)).unwrap().downloaded, 0);
    }
}
