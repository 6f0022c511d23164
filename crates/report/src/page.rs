//! A report as plain data: an answer, then sections of text, tables and figures.

mod files;
mod html;
mod table;

use std::collections::HashSet;

use simprove::Result;
use simprove::core::names;

use crate::Figure;
pub use files::save_report;
pub(crate) use table::{Cell, Table, Tone};

/// A job's result, ready to be written as a page and as figures.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// The kind of job.
    pub(crate) kind: &'static str,
    pub(crate) title: String,
    /// The answer in a line.
    pub(crate) headline: String,
    /// The answer in a paragraph.
    pub(crate) answer: String,
    /// How far the answer can be relied on.
    pub(crate) tone: Tone,
    pub(crate) tiles: Vec<Tile>,
    /// What else belongs to the answer.
    pub(crate) opening: Vec<Block>,
    pub(crate) notes: Vec<String>,
    /// How the names of the figures that say most begin.
    pub(crate) highlights: Vec<&'static str>,
    /// The figure to draw when none is named, if not the first of those.
    pub(crate) main: Option<&'static str>,
    sections: Vec<(String, Vec<Block>)>,
    figure_names: HashSet<String>,
}

/// A number in large type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tile {
    pub label: String,
    pub value: String,
    pub detail: String,
    pub tone: Tone,
}

#[derive(Clone, Debug)]
pub(crate) enum Block {
    Text(String),
    /// A command or a traceback.
    Code(String),
    Table(Table),
    /// Names with their values.
    Facts(Vec<(&'static str, String)>),
    /// Two to a line, or one across the page if it is alone.
    Figures(Vec<Figure>),
    /// Blocks behind a heading that opens them.
    Folded(String, Vec<Block>),
}

impl Tile {
    pub fn new(label: impl Into<String>, value: String, detail: impl Into<String>) -> Self {
        Self { label: label.into(), value, detail: detail.into(), tone: Tone::Plain }
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }
}

impl From<Figure> for Block {
    fn from(figure: Figure) -> Self {
        Self::Figures(vec![figure])
    }
}

impl Block {
    fn is_empty(&self) -> bool {
        match self {
            Self::Text(text) | Self::Code(text) => text.is_empty(),
            Self::Table(table) => table.is_empty(),
            Self::Facts(facts) => facts.is_empty(),
            Self::Figures(figures) => figures.is_empty(),
            Self::Folded(_, blocks) => blocks.iter().all(Self::is_empty),
        }
    }

    fn figures(&self) -> Vec<&Figure> {
        match self {
            Self::Figures(figures) => figures.iter().collect(),
            Self::Folded(_, blocks) => blocks.iter().flat_map(Self::figures).collect(),
            _ => Vec::new(),
        }
    }

    /// Gives each figure a name that is safe for a file and that no other has.
    fn name_figures(&mut self, taken: &mut HashSet<String>) {
        match self {
            Self::Figures(figures) => {
                for figure in figures {
                    let stem = file_stem(&figure.name);
                    figure.name.clone_from(&stem);
                    for number in 2.. {
                        if taken.insert(figure.name.clone()) {
                            break;
                        }
                        figure.name = format!("{stem}-{number}");
                    }
                }
            }
            Self::Folded(_, blocks) => blocks.iter_mut().for_each(|b| b.name_figures(taken)),
            _ => {}
        }
    }
}

/// The letters and digits of a name, in lower case, with a dash for whatever lies between them.
fn file_stem(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty());
    words.collect::<Vec<_>>().join("-").chars().take(56).collect()
}

impl Report {
    pub(crate) fn new(kind: &'static str, title: &str, notes: &[String]) -> Self {
        Self { kind, title: title.into(), notes: notes.to_vec(), ..Self::default() }
    }

    /// Adds a section, unless it would be empty.
    pub(crate) fn section(&mut self, title: &str, blocks: impl IntoIterator<Item = Block>) {
        let mut blocks: Vec<Block> = blocks.into_iter().filter(|block| !block.is_empty()).collect();
        blocks.iter_mut().for_each(|block| block.name_figures(&mut self.figure_names));
        if !blocks.is_empty() {
            self.sections.push((title.into(), blocks));
        }
    }

    /// Every figure, in the order of the page.
    pub fn figures(&self) -> Vec<&Figure> {
        self.sections.iter().flat_map(|section| &section.1).flat_map(Block::figures).collect()
    }

    /// The figure of this name or, without a name, the main one.
    pub fn figure(&self, name: Option<&str>) -> Result<&Figure> {
        let figures = self.figures();
        let known: Vec<&str> = figures.iter().map(|figure| &*figure.name).collect();
        let main = self.highlighted().first().or(figures.first()).map(|figure| &*figure.name);
        Ok(figures[names::find("figure", name.or(self.main).or(main).unwrap_or_default(), &known)?])
    }

    fn highlighted(&self) -> Vec<&Figure> {
        let figures = self.figures();
        let first = |start: &&str| figures.iter().find(|f| f.name.starts_with(start)).copied();
        self.highlights.iter().filter_map(first).take(2).collect()
    }
}
