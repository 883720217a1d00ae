//! `stream` on files and pipes.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::Folder;

const HEADER: &str = "load,site,state\n";

fn lines(rows: std::ops::Range<usize>) -> String {
    let line = |row: usize| {
        let (load, site) = (row * 37 % 100, ["north", "south", "east"][row % 3]);
        format!("{load},{site},{}\n", if load > 70 || site == "south" { "alarm" } else { "fine" })
    };
    rows.map(line).collect()
}

fn folder() -> Folder {
    let folder = Folder::new();
    folder.write("all.csv", HEADER.to_owned() + &lines(0..2000));
    folder
}

#[test]
fn every_variant_serves_every_verb() {
    let folder = folder();
    for variant in ["", "--variant sdt", "--variant c45"] {
        assert_eq!(
            folder.json(&format!("fit stream all.csv --target state -o m {variant}"))["rows"],
            2000
        );
        let validated = folder.json(&format!("validate stream all.csv --target state {variant}"));
        assert!(validated["accuracy"].as_f64().unwrap() > 0.8, "{variant}");
        assert!(folder.json("score m all.csv")["accuracy"].as_f64().unwrap() > 0.8, "{variant}");
        assert!(folder.run("show m").contains("site"));
        assert!(!folder.json("show m")["rules"].as_array().unwrap().is_empty());
        assert_eq!(folder.run("predict m all.csv --explain").lines().count(), 2001);
        folder.run("report m all.csv -o page.html");
    }
    folder.fail("update m all.csv", 2);
    folder.fail("validate stream all.csv --target state --predict", 2);
}

#[test]
fn an_update_continues_bit_for_bit() {
    let folder = folder();
    folder.write("first.csv", HEADER.to_owned() + &lines(0..777));
    folder.write("rest.csv", HEADER.to_owned() + &lines(777..2000));
    let whole = folder.run("fit stream all.csv --target state -o whole --predict --delay 5");
    folder.run("fit stream first.csv --target state -o parts --delay 5");
    let rest = folder.run("update parts rest.csv --predict");
    assert!(whole.lines().skip(778).eq(rest.lines().skip(1)));
    assert_eq!(folder.json("show whole"), folder.json("show parts"));
}

#[test]
fn a_bad_row_keeps_what_came_before_it() {
    let folder = folder();
    for bad in ["lots,north,fine", "1,north,NA"] {
        folder.run("fit stream all.csv --target state -o m");
        folder.write("bad.csv", format!("{HEADER}{}{bad}\n{}", lines(50..150), lines(0..5)));
        assert!(folder.fail("update m bad.csv", 1).contains("line 102"));
        assert_eq!(folder.json("show m")["rows"], 2100);
    }
}

#[cfg(unix)]
#[test]
fn a_slow_pipe_is_answered_promptly_and_an_interrupt_saves() {
    let folder = folder();
    folder.run("fit stream all.csv --target state -o m");
    let mut command = folder.command("update m - --predict");
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines().skip(1);
    input.write_all(HEADER.as_bytes()).unwrap();
    for (row, answer) in [("99,north,alarm\n", "alarm,"), ("5,east,\n", "fine,")] {
        input.write_all(row.as_bytes()).unwrap();
        assert!(output.next().unwrap().unwrap().starts_with(answer));
    }
    let interrupt = format!("kill -INT {}", child.id());
    std::process::Command::new("sh").args(["-c", &interrupt]).status().unwrap();
    assert!(!child.wait().unwrap().success());
    assert_eq!(folder.json("show m")["rows"], 2001);
}

/// Sends each text down a pipe once the rows before it are answered, and then calls `meanwhile`.
fn feed(mut command: std::process::Command, texts: &[String], meanwhile: impl Fn(u32)) -> bool {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    for text in texts {
        input.write_all(text.as_bytes()).unwrap();
        output.by_ref().take(text.lines().count()).for_each(drop);
        meanwhile(child.id());
    }
    drop(input);
    child.wait().unwrap().success()
}

#[test]
fn a_fit_from_a_pipe_that_fails_puts_the_old_model_back() {
    let folder = folder();
    folder.run("fit stream all.csv --target state -o m");
    let (old, command) = (
        folder.read("m"),
        folder.command("fit stream - --target state -o m --predict --save-every 0"),
    );
    assert!(!feed(
        command,
        &[HEADER.to_owned() + &lines(0..3), lines(3..5), "1,north\n".into()],
        drop
    ));
    assert!(folder.read("m") == old);
    assert_eq!(folder.json("show m.partial")["rows"], 5);
}

#[test]
fn a_slow_pipe_gives_the_model_that_a_file_gives() {
    let folder = folder();
    let row = |row: usize| {
        format!("visit {row},{},{}", if row < 2 { "" } else { "x" }, lines(row..row + 1))
    };
    let rows = |rows: std::ops::Range<usize>| rows.map(row).collect::<String>();
    let texts = [format!("name,late,{HEADER}{}", rows(0..2)), rows(2..5), rows(5..200)];
    folder.write("named.csv", texts.concat()).run("fit stream named.csv --target state -o file");
    assert!(feed(folder.command("fit stream - --target state -o pipe --predict"), &texts, drop));
    assert!(folder.read("pipe") == folder.read("file"));
}

#[cfg(unix)]
#[test]
fn nohup_protects_a_stream() {
    let folder = folder();
    let mut command = std::process::Command::new("nohup");
    command.arg(env!("CARGO_BIN_EXE_glassbox")).current_dir(folder.path(""));
    command.args("fit stream - --target state -o m --predict".split(' '));
    let hang_up = |id| {
        std::process::Command::new("sh").args(["-c", &format!("kill -HUP {id}")]).status().unwrap();
    };
    assert!(feed(command, &[HEADER.to_owned() + &lines(0..30), lines(30..60)], hang_up));
    assert_eq!(folder.json("show m")["rows"], 60);
}
