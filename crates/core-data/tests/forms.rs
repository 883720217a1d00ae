//! Files as people save them give the same table as a clean one.

use std::io::Write;

use core_data::{Cell, Column, DateOrder, Field, Kind, LeftOut, Reader, Spellings, Table};

use crate::{file, read, read_with};

pub(crate) const CLEAN: &str =
    "town,day,price,size\nZoë,2024-01-31,1234.5,3\nNice,2024-02-01,,4\nLyon,2024-03-15,-0.25,12\n";

#[test]
fn a_clean_file_gives_its_values() {
    let expected = Table::new([
        Column::categories("town", ["Zoë", "Nice", "Lyon"]),
        Column::numbers("day", [19753.0, 19754.0, 19797.0]),
        Column::numbers("price", [1234.5, f64::NAN, -0.25]),
        Column::numbers("size", [3.0, 4.0, 12.0]),
    ]);
    assert_eq!(read(CLEAN), expected.unwrap());
}

#[test]
fn every_form_of_the_text_gives_the_same_table() {
    let semicolons = CLEAN.replace(',', ";");
    let each_line = |change: fn(&str) -> String| {
        CLEAN.lines().map(|line| change(line) + "\n").collect::<String>()
    };
    let dates = |dates: [&str; 3]| {
        CLEAN
            .replace("2024-01-31", dates[0])
            .replace("2024-02-01", dates[1])
            .replace("2024-03-15", dates[2])
    };
    for form in [
        CLEAN.replace(',', "\t"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        CLEAN.replace('\n', "\n\n   \n,,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replace(',', " , "),
        CLEAN.replace('ë', "e\u{308}"),
        CLEAN.replace("1234.5", "\"1,234.5\"").replace(",,", ",n/a,"),
        CLEAN.replace("1234.5", "1.2345E+03").replace(",,", ",#DIV/0!,").replace(",12", ",12.0"),
        each_line(|line| format!("\"{}\"", line.replace(',', "\", \""))),
        format!("\u{feff}{CLEAN}"),
        format!("sep=;\n{semicolons}"),
        format!("Sales, by town, for the year\n\n{CLEAN}"),
        format!("Report,,,\nExported,2024-05-01,,\nBy,a script,,\n,,,\n{CLEAN}"),
        format!("# made by a script, on Monday, at noon, in haste\n{CLEAN}"),
        semicolons.replace("1234.5", "1.234,5").replace("0.25", "0,25"),
        semicolons.replace("1234.5", "1\u{a0}234,5").replace("0.25", "0,25"),
        dates(["31/01/2024", "01/02/2024", "15/03/2024"]),
        dates(["1/31/2024", "2/1/2024", "3/15/2024"]),
        dates(["31 Jan 2024", "1 Feb 2024", "15 Mar 2024"]),
    ] {
        assert_eq!(read_with(&Reader::new(), &form), Ok(read(CLEAN)), "{form}");
    }
}

#[test]
fn every_form_of_the_bytes_gives_the_same_table() {
    let units = || "\u{feff}".encode_utf16().chain(CLEAN.encode_utf16());
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    for bytes in [
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
        gzip.finish().unwrap(),
    ] {
        assert_eq!(read(bytes), read(CLEAN));
    }
    for (encoding, bytes, town) in
        [("windows-1252", &b"Zo\xeb"[..], "Zoë"), ("euc-kr", b"\xbc\xad\xbf\xef", "서울")]
    {
        let table = read_with(&Reader::new().encoding(encoding), [b"town\n", bytes].concat());
        assert_eq!(table.unwrap().columns()[0].cell(0), town.into());
    }
}

#[test]
fn arff_gives_the_same_table_and_keeps_the_declared_order() {
    let table = read(
        "% towns\n@RELATION 'a b'\n\n@attribute 'town' { Lyon, 'Nice', \"Zoë\", 'it\\'s, here',}\r\n\
         @attribute day date 'yyyy-MM-dd'\n@attribute price REAL\n@attribute\tsize\tinteger\n@data\n\
         'Zoë',2024-01-31,1234.5,3,\n% a gap\nNice, 2024-02-01, ?, 4,\nLyon,2024-03-15,-0.25,12 % last\n",
    );
    assert_eq!(table, read(CLEAN));
    assert_eq!(table.columns()[0].labels()[..], ["Lyon", "Nice", "Zoë", "it's, here"]);
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_gives_the_same_table() {
    let workbook = include_bytes!("files/towns.xlsx");
    assert_eq!(read(workbook), read(CLEAN));
    let error = read_with(&Reader::new().sheet("broken"), workbook).unwrap_err();
    assert!(error.starts_with("t.csv, line 5, column `size`: `many`"), "{error}");
    assert!(
        read_with(&Reader::new(), &workbook[..900]).unwrap_err().contains("not a readable xlsx")
    );
}

#[test]
fn text_keeps_codes_and_words_that_mark_gaps_among_numbers() {
    let table = read(
        "code,land,note\n0870,NA,\"say \"\"hi\"\",\ntwice\"\n1200,None,'=SUM(A1)\n?,FR,5\" pipe\n",
    );
    let cells = |column: usize| [0, 1, 2].map(|row| table.columns()[column].cell(row));
    assert_eq!(cells(0), ["0870".into(), "1200".into(), Cell::Missing]);
    assert_eq!(cells(1), ["NA", "None", "FR"].map(Cell::from));
    assert_eq!(cells(2), ["say \"hi\",\ntwice", "=SUM(A1)", "5\" pipe"].map(Cell::from));
}

#[test]
fn other_columns_settle_a_mark_that_a_column_does_not_show() {
    let first = |file: &str| read(file).columns()[0].as_numbers().unwrap()[0];
    assert_eq!(first("a,b\n1.234,1\n"), 1.234);
    assert_eq!(first("a;b\n1.234;1,5\n"), 1234.0);
    assert_eq!(first("a;b\n1.234;1.5\n"), 1.234);
    assert_eq!(first("a,b\n\"1,234\",1.5\n"), 1234.0);
    assert_eq!(first("a,b\n\"1,234\",\"1,5\"\n"), 1.234);
}

#[test]
fn separators_inside_quotes_do_not_count() {
    assert_eq!(read("a,b\n0,\"w;\n;z\"\n").columns()[1].cell(0), "w;\n;z".into());
}

#[test]
fn years_and_positions_can_name_columns() {
    assert_eq!(read("land,2019,2020\nFR,1,2\nDE,3,4\n").row_count(), 2);
    assert_eq!(read("0,1\n5.5,2\n3.5,4\n").row_count(), 2);
    assert_eq!(read(",a\n0,1.5\n1,2.5\n").columns()[0].name(), "column_1");
}

#[test]
fn identifiers_row_numbers_and_dates_are_left_out() {
    let text = |rows| {
        file("id,n,day,none,value", rows, |r| {
            format!("k{r},{},0{}/02/2024,,{}", r ^ 1, r % 9 + 1, r % 7)
        })
    };
    let reasons = |reader: Reader, rows| {
        read_with(&reader, text(rows))
            .unwrap()
            .columns()
            .iter()
            .map(Column::left_out)
            .collect::<Vec<_>>()
    };
    let (empty, told) = (Some(LeftOut::Empty), Reader::new().dates(DateOrder::DayFirst));
    assert_eq!(
        reasons(Reader::new(), 50),
        [Some(LeftOut::Identifier), Some(LeftOut::RowNumber), Some(LeftOut::Date), empty, None]
    );
    assert_eq!(reasons(told.clone(), 8), [None, None, Some(LeftOut::Date), empty, None]);
    assert_eq!(reasons(told.include(["id", "n", "DAY"]), 50), [None, None, None, empty, None]);
    assert!(read_with(&Reader::new().include(["day"]), text(50)).unwrap_err().contains(".dates("));
}

#[test]
fn spellings_are_merged_or_kept_as_asked() {
    let count = |choice| {
        read_with(&Reader::new().spellings(choice), "town\nLyon\nlyon\nＬyon\nLyon.\n")
            .unwrap()
            .columns()[0]
            .labels()
            .len()
    };
    assert_eq!((count(Spellings::Merge), count(Spellings::Keep)), (1, 4));
}

#[test]
fn a_model_decides_the_kinds_and_other_columns_cannot_fail() {
    let fields = [Field::category("grade", ["1", "2"]), Field::number("zip")];
    let table = read_with(
        &Reader::new().fields(&fields).keep(["id"]),
        "ZIP,junk,Grade,id\n0870,1,2,007\n12,oops,1,1.50\n3,2,1,x\n",
    )
    .unwrap();
    let kinds: Vec<_> =
        table.columns().iter().map(|column| (column.name(), column.field().kind())).collect();
    assert_eq!(kinds, [("ZIP", Kind::Number), ("Grade", Kind::Category), ("id", Kind::Category)]);
    assert_eq!(
        (table.columns()[0].cell(0), table.columns()[2].cell(1)),
        (870.0.into(), "1.50".into())
    );
}

#[test]
fn a_format_that_shows_only_late_in_a_long_file_is_found() {
    let table = read(file("a;b;padding", 20_001, |r| {
        format!("{};{}", if r < 20_000 { "1;" } else { "2,5;late" }, "x".repeat(80))
    }));
    assert_eq!(
        (table.columns()[0].cell(20_000), table.columns()[1].cell(20_000)),
        (2.5.into(), "late".into())
    );
    assert_eq!(table.columns()[1].missing_count(), 20_000);
}
