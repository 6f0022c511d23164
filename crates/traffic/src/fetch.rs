//! Downloading public networks. Their terms keep them out of this package.

mod catalogue;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde::Serialize;
use sha2::{Digest, Sha256};
use simprove_core::{Error, Result, names, text};

pub use catalogue::PUBLIC_NETWORKS;

const CREDIT: &str = "Transportation Networks for Research Core Team, Transportation Networks for \
    Research, https://github.com/bstabler/TransportationNetworks, commit d1639b4";
const TERMS: &str = "The data was donated for academic research only and has no open-source \
    licence. Any publication that uses it must credit the source.";

/// A network in the collection Transportation Networks for Research.
#[derive(Clone, Copy, Debug)]
pub struct PublicNetwork<'a> {
    /// Its folder there, which is also its name.
    pub folder: &'a str,
    /// What its file names start with.
    pub stem: &'a str,
    /// The toll and distance factors, where its description gives them; its files do not.
    pub factors: Option<(f64, f64)>,
    /// The SHA-256 of its net file, its trips file and, if it has one, its flow file.
    pub checksums: &'a [&'a str],
}

/// Where a fetched network is, and on what terms.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fetched {
    /// Its name.
    pub name: String,
    /// The net file.
    pub net: PathBuf,
    /// The trips file.
    pub trips: PathBuf,
    /// The best-known flows, if there are any.
    pub flows: Option<PathBuf>,
    /// The toll factor that it needs, if any.
    pub toll_factor: Option<f64>,
    /// The distance factor that it needs, if any.
    pub distance_factor: Option<f64>,
    /// How many files were not in the cache.
    pub downloaded: usize,
    /// Whom to credit.
    pub credit: &'static str,
    /// What it may be used for.
    pub terms: &'static str,
}

impl PublicNetwork<'_> {
    /// The collection at the commit whose checksums are known.
    pub const SOURCE: &'static str = "https://raw.githubusercontent.com/bstabler/TransportationNetworks/d1639b4ef218c17928ba573e806ddf8ba5e7ae6d";

    /// The network of this name, with or without its hyphens and capitals.
    pub fn named(name: &str) -> Result<PublicNetwork<'static>> {
        let bare = |name: &str| name.replace(['-', '_', ' '], "").to_lowercase();
        let found = PUBLIC_NETWORKS.iter().find(|known| bare(known.folder) == bare(name));
        let known: Vec<&str> = PUBLIC_NETWORKS.iter().map(|known| known.folder).collect();
        found.copied().ok_or_else(|| names::unknown("network", name, &known))
    }

    /// Downloads the files that are missing or damaged in `cache`, by default `simprove` in the
    /// user's cache folder. `source` is [`Self::SOURCE`] or the address of a copy.
    pub fn fetch(&self, source: Option<&str>, cache: Option<&Path>) -> Result<Fetched> {
        let cache = cache.map_or_else(default_cache, |cache| Ok(cache.into()))?;
        let source = source.unwrap_or(Self::SOURCE).trim_end_matches('/');
        let (folder, mut downloaded) = (cache.join(self.folder), 0);
        let name = |kind: &str| format!("{}_{kind}.tntp", self.stem);
        for (name, &checksum) in ["net", "trips", "flow"].map(name).iter().zip(self.checksums) {
            let path = folder.join(name);
            if std::fs::read(&path).is_ok_and(|cached| sha256(&cached) == checksum) {
                continue;
            }
            let address = format!("{source}/{}/{name}", self.folder);
            let content = download(&address)?;
            if sha256(&content) != checksum {
                return Err(Error::failed(format!(
                    "{address} does not have the expected checksum"
                ))
                .fix("nothing was saved; try again, or use another mirror"));
            }
            std::fs::create_dir_all(&folder).map_err(|cause| Error::writing(&folder, cause))?;
            text::write_whole(&path, |file| file.write_all(&content))?;
            downloaded += 1;
        }
        let (toll_factor, distance_factor) = self.factors.unzip();
        Ok(Fetched {
            name: self.folder.into(),
            net: folder.join(name("net")),
            trips: folder.join(name("trips")),
            flows: (self.checksums.len() > 2).then(|| folder.join(name("flow"))),
            toll_factor,
            distance_factor,
            downloaded,
            credit: CREDIT,
            terms: TERMS,
        })
    }
}

fn default_cache() -> Result<PathBuf> {
    let set = std::env::var_os("XDG_CACHE_HOME").filter(|folder| !folder.is_empty());
    let root = set.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let homeless =
        || Error::input("there is no home folder for the cache").fix("name a cache folder");
    Ok(root.ok_or_else(homeless)?.join("simprove"))
}

fn sha256(content: &[u8]) -> String {
    format!("{:x}", Sha256::digest(content))
}

/// curl knows the user's proxy and certificates, and spares every build a TLS stack.
fn download(address: &str) -> Result<Vec<u8>> {
    if !["http://", "https://"].iter().any(|scheme| address.starts_with(scheme)) {
        return Err(Error::input(format!("`{address}` does not start with https:// or http://")));
    }
    let done = Command::new("curl")
        .args(["--silent", "--show-error", "--fail", "--location", "--globoff"])
        .args(["--proto", "=http,https", "--max-filesize", "100M"])
        .args(["--connect-timeout", "30", "--speed-time", "60", "--url", address])
        .output()
        .map_err(|cause| {
            Error::failed(format!("cannot run curl: {cause}"))
                .fix(format!("install curl, or download {address} yourself"))
        })?;
    if done.status.success() {
        return Ok(done.stdout);
    }
    let cause = String::from_utf8_lossy(&done.stderr);
    Err(Error::failed(format!("cannot download {address}: {}", cause.trim()))
        .fix("check the connection, or name a mirror"))
}
