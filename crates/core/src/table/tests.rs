use proptest::prelude::*;

use super::*;

fn parse(content: impl Into<Vec<u8>>, expected: &[&str]) -> Result<Table> {
    let source = std::io::Cursor::new(content.into());
    Table::collect(Reader::new(source, &Place::file("t.csv"), expected)?)
}

fn rates(content: &str) -> Result<Vec<f64>> {
    parse(content, &[])?.numbers("rate")
}

#[test]
fn every_form_of_a_table_gives_the_same_numbers() {
    for form in [
        "hour,rate\n0,1.5\n1,1234.25\n",
        "hour,rate\r\n0,1.5\r\n1,\"1234.25\"\r\n",
        "hour,rate\r0,1.5\r1,1234.25",
        " Hour , RATE \n0, 1.5\n  \n,\n1, 1.23425e3\n,\n",
        "hour;rate\n0;1,5\n1;1.234,25\n",
        "hour;rate\n0;1,5\n1;1\u{a0}234,25\n",
        "hour\trate\t\n0\t1.5\t\n1\t1,234.25\t\n",
        "hour,rate\n0,\"1,5\"\n1,\"1234,25\"\n",
        "sep=|\nhour|rate\n0|1.5\n1|1234.25\n",
        "Calls, by hour\n\nhour;rate\n0;1,5\n1;1234,25\n",
        "Calls,\n,\nhour,rate\n0,1.5\n1,1234.25\n",
        "Exported by,Ann\nDate,2024-01-31\n\nhour,rate\n0,1.5\n1,1234.25\n",
        "When,,What\nday,hour,rate\nMon,0,1.5\nMon,1,1234.25\n",
        "# made by hand, today\nhour,rate\n0,1.5\n# peak, at last\n1,1234.25\n",
        "# rate,hour\n1.5,0\n1234.25,1\n",
        ",rate\n0,1.5\n1,1234.25\n",
        "rate,2024\n1.5,0\n1234.25,1\n",
        "rate,note\n1.5,a;b\n1234.25,c;d\n",
        "rate,note\n1.5\n1234.25,peak\n",
        "```csv\nhour,rate\n0,1.5\n1,1234.25\n```\n",
        "rate\n1.5\n1234.25\n",
        "rate\n1,5\n1234,25\n",
        "rate;\n1,5;\n1234,25;\n",
        "Calls, by hour\n\nrate\n1.5\n1234.25\n",
    ] {
        assert_eq!(rates(form), Ok(vec![1.5, 1234.25]), "{form:?}");
    }
}

#[test]
fn expected_names_find_a_header_below_rows_of_the_same_shape() {
    let table = parse("Site,North\nRows,2\nhour,rate\n0,3\n1,4\n", &["rate"]).unwrap();
    assert_eq!(table.numbers("rate"), Ok(vec![3.0, 4.0]));
}

#[test]
fn other_numbers_settle_what_three_digits_after_a_mark_mean() {
    assert_eq!(rates("a;rate\n0,5;1.234\n"), Ok(vec![1234.0]));
    assert_eq!(rates("a;rate\n0.5;1.234\n"), Ok(vec![1.234]));
    assert_eq!(rates("a;rate\n1;1,234\n2;0,125\n"), Ok(vec![1.234, 0.125]));
    assert_eq!(rates("a,rate\n1,1.234\n2,−2\n"), Ok(vec![1.234, -2.0]));
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (content, message) in [
        ("a;rate\n1;1.234\n", "t.csv:2: column `rate`: `1.234` may have a decimal mark"),
        ("a,rate\n1,\"1,234\"\n", "t.csv:2: column `rate`: `1,234` may have"),
        (
            "a,rate\r\n\r\n\"x\r\ny\",1\r\nz,n/a\r\n",
            "t.csv:5: column `rate`: `n/a` is not a number",
        ),
        ("a,rate\r1,1\r\r2,\r", "t.csv:4: column `rate`: the cell is empty"),
        ("a,rate\n1,nan\n", "t.csv:2: column `rate`: `NaN` is not a finite"),
        ("a,rate\n1,2\n1,2,5\n3,4\n", "t.csv:3: this row has more cells"),
        ("a,rate\n1,2\n\"x,3\n4,5\n", "t.csv:3: a quote is never closed"),
        ("a,rate\nx,1\ny,2\nTotal,3\n", "t.csv:4: the last row is a total"),
        ("a,rates\n1,2\n", "t.csv:1: unknown column `rate`\n  fix: did you mean `rates`?"),
        ("rate,rate\n1,2\n", "t.csv:1: two columns are called"),
        ("1,2\n3,4\n", "t.csv: the table has no header"),
        ("\n", "t.csv: the file is empty"),
    ] {
        let error = rates(content).unwrap_err().to_string();
        assert!(error.starts_with(message), "{content:?} gave {error}");
    }
    assert_eq!(parse(*b"a\n1\n\xe9\n", &[]).unwrap_err().place().line, Some(3));
}

#[test]
fn faults_beyond_the_sample_are_found() {
    let start = format!("a;rate\n{}", "some long label to fill the sample;0.5\n".repeat(30_000));
    let error = rates(&format!("{start}x;1,5\n")).unwrap_err().to_string();
    assert!(error.starts_with("t.csv:30002: column `rate`: `1,5` has another"), "{error}");
    let endless = std::io::Cursor::new(format!("{start}\"")).chain(std::io::repeat(b'x'));
    let error = Table::collect(Reader::new(endless, &Place::default(), &[]).unwrap()).unwrap_err();
    assert!(error.cause().contains("longer than the limit"));
}

#[test]
fn a_formula_is_written_as_text() {
    let mut writer = Writer::new(Vec::new(), &["@name", "n"]).unwrap();
    writer.text("=1+1").number(-2.5).end_row().unwrap();
    assert_eq!(writer.finish().unwrap(), b"'@name,n\n'=1+1,-2.5\n");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_reads_back(
        rows in prop::collection::vec(("['=#aé,;\"\n\t 1.-]{0,6}", any::<f64>()), 1..8),
    ) {
        let mut writer = Writer::new(Vec::new(), &["name", "x"]).unwrap();
        for (name, x) in &rows {
            writer.text(name.trim()).number(*x).end_row().unwrap();
        }
        let table = parse(writer.finish().unwrap(), &[]).unwrap();
        let read: Vec<_> = table.rows().map(|row| (row.text(0), row.number(1).unwrap())).collect();
        prop_assert_eq!(read, rows.iter().map(|(name, x)| (name.trim(), *x)).collect::<Vec<_>>());
    }

    #[test]
    fn no_content_causes_a_panic(content in "[a1,;.\"#\r\n\t é]{0,40}") {
        if let Ok(table) = parse(content, &["a"]) {
            let width = table.header().names().len();
            table.rows().for_each(|row| (0..width).for_each(|column| drop(row.value(column))));
            prop_assert!(width > 0);
        }
    }
}
