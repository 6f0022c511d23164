//! Working studies to start from.

use std::path::{Path, PathBuf};

use simprove_core::{Error, Place, Result, names, text};

macro_rules! template {
    ($kind:literal: $($file:literal),*) => {
        ($kind, &[$(($file, include_str!(concat!("../templates/", $kind, "/", $file)))),*])
    };
}

const TEMPLATES: [(&str, &[(&str, &str)]); 3] = [
    template!("flowchart": "study.yaml", "clinic.yaml"),
    template!("python": "study.yaml", "shop.py"),
    template!("program": "study.yaml", "repairs.sh"),
];

/// Writes a commented study with its model into `folder`, and returns the files, the study first.
/// `kind` is `flowchart`, `python` or `program`. No file is overwritten.
pub fn init(folder: &Path, kind: &str) -> Result<Vec<PathBuf>> {
    let template = TEMPLATES[names::find("kind of model", kind, &TEMPLATES.map(|t| t.0))?].1;
    let schema = format!("{:#}\n", crate::schema(None)?);
    let files = template.iter().copied().chain([("simprove.schema.json", &*schema)]);
    let files: Vec<(PathBuf, &str)> = files.map(|(name, text)| (folder.join(name), text)).collect();
    if let Some((taken, _)) = files.iter().find(|file| file.0.exists()) {
        return Err(Place::file(taken)
            .error("this file is there already")
            .fix("choose another folder"));
    }
    std::fs::create_dir_all(folder).map_err(|cause| Error::writing(folder, cause))?;
    for (path, content) in &files {
        text::write_whole(path, |file| file.write_all(content.as_bytes()))?;
    }
    Ok(files.into_iter().map(|file| file.0).collect())
}
