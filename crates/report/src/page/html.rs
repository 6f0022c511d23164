//! A report as HTML that needs nothing beside itself.

use super::{Block, Report, Tile, file_stem};
use crate::markup::{Escaped, put};
use crate::{Figure, svg};

const STYLE: &str = include_str!("style.css");
const SCRIPT: &str = include_str!("hover.js");
/// The page may load nothing, whatever a name in it says.
const POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
/// Once a page has this many bytes, further figures and tables are left to their files.
const FULL: usize = 1_600_000;
pub(super) const FIGURE_START: &str = "<figure id=\"figure-";

impl Report {
    /// The whole page.
    pub fn html(&self) -> String {
        let (title, kind) = (Escaped(&self.title), self.kind);
        let mut out = format!(
            r#"<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>{title} · {kind}</title><link rel="icon" href="data:,">
<style>{STYLE}</style></head>
<body class="simprove-page"><main class="simprove">"#
        );
        self.answer(&mut out);
        out.push_str("<nav>");
        for (title, _) in &self.sections {
            put!(out, r##"<a href="#{}">{}</a>"##, file_stem(title), Escaped(title));
        }
        out.push_str("</nav>");
        for (title, blocks) in &self.sections {
            put!(out, "\n<section id=\"{}\"><h2>{}</h2>", file_stem(title), Escaped(title));
            blocks.iter().for_each(|block| block.html(&mut out));
            out.push_str("</section>");
        }
        put!(out, "\n<footer>Drawn by simprove {}</footer></main>", simprove::VERSION);
        out + "\n<script type=\"module\">" + SCRIPT + "</script></body></html>\n"
    }

    /// The answer and its main figures, without a script, for a notebook's cell.
    pub fn excerpt(&self) -> String {
        let mut out = format!(r#"<div class="simprove excerpt"><style>{STYLE}</style>"#);
        self.answer(&mut out);
        figures(&mut out, &self.highlighted());
        out + "</div>"
    }

    fn answer(&self, out: &mut String) {
        put!(
            *out,
            r#"<header><p class=kind>{}</p><h1>{}</h1></header><div class="answer {}"><p class=headline>{}</p><p>{}</p></div><div class=tiles>"#,
            self.kind,
            Escaped(&self.title),
            self.tone.class(),
            Escaped(&self.headline),
            prose(&self.answer)
        );
        for Tile { label, value, detail, tone } in &self.tiles {
            let [label, value, detail] = [label, value, detail].map(|text| Escaped(text));
            let tone = tone.class();
            put!(
                *out,
                "<div class={tone}><span>{label}</span><b>{value}</b><span>{detail}</span></div>"
            );
        }
        out.push_str("</div>");
        self.opening.iter().for_each(|block| block.html(out));
        if !self.notes.is_empty() {
            out.push_str("<aside><h3>Worth knowing</h3><ul>");
            self.notes.iter().take(50).for_each(|note| put!(*out, "<li>{}</li>", prose(note)));
            out.push_str("</ul></aside>");
        }
    }
}

impl Block {
    fn html(&self, out: &mut String) {
        match self {
            _ if self.is_empty() => {}
            Self::Text(text) => put!(*out, "<p>{}</p>", prose(text)),
            Self::Code(text) => put!(*out, "<pre>{}</pre>", Escaped(text)),
            Self::Table(_) if out.len() > FULL => {
                out.push_str("<p>To keep this page small, this table is left to result.json.</p>");
            }
            Self::Table(table) => table.html(out),
            Self::Facts(facts) => {
                out.push_str("<dl>");
                for (name, value) in facts.iter().filter(|fact| !fact.1.is_empty()) {
                    put!(*out, "<dt>{name}</dt><dd>{}</dd>", Escaped(value));
                }
                out.push_str("</dl>");
            }
            Self::Figures(all) => figures(out, &all.iter().collect::<Vec<_>>()),
            Self::Folded(title, blocks) => {
                put!(*out, "<details class=fold><summary>{}</summary>", Escaped(title));
                blocks.iter().for_each(|block| block.html(out));
                out.push_str("</details>");
            }
        }
    }
}

fn figures(out: &mut String, figures: &[&Figure]) {
    out.push_str(if figures.len() > 1 { "\n<div class=pair>" } else { "\n<div>" });
    for figure in figures {
        let (name, title) = (Escaped(&figure.name), Escaped(&figure.title));
        put!(*out, "{FIGURE_START}{name}\"><figcaption><h3>{title}</h3>");
        if out.len() > FULL {
            put!(
                *out,
                "<p>To keep this page small, see figures/{name}.svg.</p></figcaption></figure>"
            );
            continue;
        }
        put!(*out, "<p>{}</p></figcaption><div>", prose(&figure.caption));
        let drawing = figure.drawing();
        match figures.len() {
            // Scaling one drawing down would make its text too small for a phone.
            1 => {
                *out += &svg::inline(&drawing, svg::WIDE, "wide");
                *out += &svg::inline(&drawing, svg::NARROW, "narrow");
            }
            _ => *out += &svg::inline(&drawing, svg::NARROW, "half"),
        }
        out.push_str("<details class=numbers><summary>The numbers</summary>");
        figure.tables().iter().for_each(|table| table.html(out));
        put!(*out, "<p class=small>As a file: figures/{name}.svg</p></details></div></figure>");
    }
    out.push_str("</div>");
}

/// Sentences, with what they put in backticks set as code.
fn prose(text: &str) -> String {
    let text = text.replace(" ± ", "\u{a0}±\u{a0}");
    let parts: Vec<&str> = text.split('`').collect();
    let part = |(i, part): (usize, &&str)| match i % 2 {
        0 => Escaped(part).to_string(),
        _ if i + 1 == parts.len() => format!("`{}", Escaped(part)),
        _ => format!("<code>{}</code>", Escaped(part)),
    };
    parts.iter().enumerate().map(part).collect()
}
