//! Writing a report and its figures.

use std::fs;
use std::path::{Path, PathBuf};

use simprove::core::text::write_whole;
use simprove::{Error, Result, folder};

use super::html::FIGURE_START;
use super::{Report, file_stem};
use crate::svg;

const FIGURES: &str = "figures";

/// Leaves the report of `result` in a job's folder, if the job has left a result there. A shard
/// has not, and other shards must find the folder free.
pub fn save_report(result: impl Into<Report>, folder: Option<&Path>) -> Result<()> {
    let folder = folder.filter(|folder| folder.join(simprove::folder::RESULT).exists());
    folder.map_or(Ok(()), |folder| result.into().save(folder).map(drop))
}

impl Report {
    /// Writes what `path` asks for, and returns the path of the page or picture: for a folder, the
    /// page with its figures; for a name in `.svg`, the summary; otherwise the page alone.
    pub fn write(&self, path: &Path) -> Result<PathBuf> {
        match path.extension().filter(|_| !path.is_dir()) {
            None => return Ok(self.save(path)?.swap_remove(0)),
            Some(ending) if ending.eq_ignore_ascii_case("svg") => write(path, &self.summary())?,
            Some(_) => write(path, &self.html())?,
        }
        Ok(path.into())
    }

    /// Writes `report.html` and `figures/*.svg` into `folder`, and returns their paths.
    pub fn save(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let (page, figures) = (folder.join(folder::REPORT), folder.join(FIGURES));
        let path = |name: &str| figures.join(format!("{name}.svg"));
        fs::create_dir_all(&figures).map_err(|cause| Error::writing(&figures, cause))?;
        // A figure that only the earlier page had would show results that no longer stand.
        for rest in fs::read_to_string(&page).unwrap_or_default().split(FIGURE_START).skip(1) {
            let name = rest.split('"').next().unwrap_or_default();
            if !self.figure_names.contains(name) {
                drop(fs::remove_file(path(&file_stem(name))));
            }
        }
        write(&page, &self.html())?;
        let mut written = vec![page];
        let each = self.figures().into_iter().map(|figure| (&*figure.name, figure.svg()));
        for (name, svg) in [("summary", self.summary())].into_iter().chain(each) {
            write(&path(name), &svg)?;
            written.push(path(name));
        }
        Ok(written)
    }

    /// The answer above its main figures, as one SVG file.
    pub fn summary(&self) -> String {
        let drawings: Vec<_> = self.highlighted().iter().map(|figure| figure.drawing()).collect();
        svg::summary(&self.headline, &self.answer, &drawings)
    }
}

fn write(path: &Path, content: &str) -> Result<()> {
    write_whole(path, |file| file.write_all(content.as_bytes()))
}
