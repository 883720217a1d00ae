//! Nothing is lost, and users' text stays text.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::Folder;

fn rows(count: usize) -> String {
    let row = |at: usize| format!("{},{}\n", at * 37 % 101, ["low", "high"][at * 37 % 101 / 51]);
    "x,y\n".to_owned() + &(0..count).map(row).collect::<String>()
}

fn fitted() -> Folder {
    let folder = Folder::new();
    folder.write("t.csv", rows(100)).run("fit cbr t.csv --target y -o m");
    folder
}

#[test]
fn a_damaged_foreign_or_newer_model_is_a_clear_error() {
    let folder = fitted();
    let model = folder.read("m");
    let altered = |at: usize| [&model[..at], &[model[at] ^ 1], &model[at + 1..]].concat();
    for (bytes, words) in [
        (model[..model.len() / 2].to_vec(), "damaged"),
        (altered(model.len() / 2), "damaged"),
        (altered("GLASSBOX.cbr".len()), "format version 3"),
        (rows(5).into_bytes(), "not a glassbox model"),
        (Vec::new(), "not a glassbox model"),
    ] {
        assert!(folder.write("bad", bytes).fail("show bad", 1).contains(words), "{words}");
    }
    let error =
        <glassbox_models::stream_dt::StreamModel as core_data::Stored>::load(folder.path("m"))
            .unwrap_err();
    assert!(error.to_string().contains("holds a `cbr` model, not a `stream` model"));
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = fitted();
    std::fs::hard_link(folder.path("t.csv"), folder.path("link.csv")).unwrap();
    let model = folder.read("m");
    for command in [
        "fit cbr t.csv --target y -o ./t.csv",
        "fit stream t.csv --target y -o link.csv",
        "report m t.csv -o t.csv",
        "report m -o m",
    ] {
        assert!(folder.fail(command, 2).contains("is an input"));
    }
    let redirected = std::fs::File::open(folder.path("t.csv")).unwrap();
    let output =
        folder.command("fit cbr - --target y -o t.csv").stdin(redirected).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(folder.read("t.csv") == rows(100).as_bytes() && folder.read("m") == model);
}

#[test]
fn updates_at_once_keep_all_their_rows() {
    let folder = fitted();
    let start = |count: usize| {
        folder.write(&format!("{count}.csv"), rows(count));
        folder
            .command(&format!("update m {count}.csv"))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap()
    };
    for mut child in [70, 80, 90, 110, 120, 130].map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(folder.json("show m")["cases"], 700);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 8);
}

#[test]
fn a_bad_file_leaves_the_old_model() {
    let folder = fitted();
    let model = folder.read("m");
    folder.write("bad.csv", rows(100) + "oops,low\n");
    for command in [
        "update m bad.csv",
        "fit cbr bad.csv --target y -o m",
        "fit stream bad.csv --target y -o m",
    ] {
        assert!(folder.fail(command, 1).contains("line 102"));
        assert!(folder.read("m") == model);
    }
}

/// Past the shell's limit on a file's size, a write kills the process, or fails if that is trapped.
#[cfg(unix)]
#[test]
fn a_kill_or_a_failed_write_while_saving_leaves_the_old_model() {
    let folder = fitted();
    let model = folder.read("m");
    folder.write("long.csv", rows(5000));
    for command in ["update m long.csv", "fit cbr long.csv --target y -o m"] {
        for trap in ["", "trap '' XFSZ;"] {
            let script = format!("{trap} ulimit -c 0; ulimit -f 8; exec \"$0\" {command}");
            let mut shell = std::process::Command::new("sh");
            shell
                .args(["-c", &script, env!("CARGO_BIN_EXE_glassbox")])
                .current_dir(folder.path(""));
            assert_eq!(shell.output().unwrap().status.code(), (!trap.is_empty()).then_some(1));
            assert!(folder.read("m") == model);
        }
    }
    folder.run("update m t.csv");
    assert_eq!(folder.names(), ["long.csv", "m", "t.csv"]);
}

#[test]
fn another_kind_of_file_or_a_read_only_one_needs_force() {
    let folder = fitted();
    folder.write("other.csv", rows(7));
    for command in ["fit cbr t.csv --target y -o other.csv", "report m -o other.csv"] {
        assert!(folder.fail(command, 2).contains("--force"));
    }
    assert!(folder.read("other.csv") == rows(7).as_bytes());
    folder.run("fit cbr t.csv --target y -o other.csv --force");
    assert!(folder.fail("predict m t.csv -o other.csv", 2).contains("holds a model"));

    let mut permissions = folder.path("m").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path("m"), permissions).unwrap();
    for command in ["fit cbr t.csv --target y -o m", "update m t.csv"] {
        assert!(folder.fail(command, 2).contains("read-only"));
    }
}

#[cfg(unix)]
#[test]
fn an_output_is_no_more_readable_than_its_data_and_keeps_its_mode() {
    use std::os::unix::fs::PermissionsExt;

    let folder = fitted();
    let set = |name, mode| {
        std::fs::set_permissions(folder.path(name), PermissionsExt::from_mode(mode)).unwrap()
    };
    let mode = |name| folder.path(name).metadata().unwrap().permissions().mode() & 0o777;
    set("t.csv", 0o600);
    std::os::unix::fs::symlink("behind", folder.path("link")).unwrap();
    for command in [
        "fit cbr t.csv --target y -o link",
        "report link -o page.html",
        "predict m t.csv -o rows.parquet",
    ] {
        folder.run(command);
    }
    assert!(folder.path("link").is_symlink());
    assert_eq!(["behind", "page.html", "rows.parquet"].map(mode), [0o600; 3]);
    set("m", 0o660);
    folder.run("update m t.csv");
    assert_eq!(mode("m"), 0o660);
}

#[test]
fn rows_go_to_a_file_in_the_format_of_its_name_or_not_at_all() {
    let folder = fitted();
    let printed = folder.run("predict m t.csv --keep x");
    folder.run("predict m t.csv --keep x -o a.csv");
    folder.run("predict m t.csv -o a.jsonl");
    assert!(folder.read("a.csv") == printed.as_bytes());
    assert!(folder.read("a.jsonl") == folder.run("predict m t.csv --json").as_bytes());
    folder.run("predict m t.csv -o b.csv");
    for name in ["b.parquet", "b.arrow"] {
        folder.run(&format!("predict m t.csv -o {name}"));
        assert_eq!(
            folder.json(&format!("inspect {name}"))["columns"],
            folder.json("inspect b.csv")["columns"]
        );
    }
    folder.write("bad.csv", rows(100) + "oops,low\n").fail("predict m bad.csv -o a.csv", 1);
    assert!(folder.read("a.csv") == printed.as_bytes());
    assert!(folder.names().iter().all(|name| !name.starts_with('.')));
}

#[test]
fn fit_says_that_the_file_holds_the_names_of_categories() {
    let folder = fitted();
    for method in ["cbr t.csv --target y", "stream t.csv --target y --variant c45", "bn t.csv"] {
        assert!(folder.run(&format!("fit {method} -o m")).contains("2 category names (in `y`)"));
    }
}

#[cfg(unix)]
#[test]
fn a_pipe_or_a_link_is_written_through_not_replaced() {
    let folder = fitted();
    let pipe = folder.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(|| std::fs::read(pipe).unwrap());
    folder.run("fit cbr t.csv --target y -o pipe");
    assert!(!folder.path("pipe").is_file() && reader.join().unwrap() == folder.read("m"));

    std::os::unix::fs::symlink("m", folder.path("link")).unwrap();
    folder.write("more.csv", rows(50)).run("update link more.csv");
    assert_eq!(folder.json("show m")["cases"], 150);
}

#[test]
fn a_closed_pipe_ends_with_a_note() {
    let folder = fitted();
    let mut command = folder.write("long.csv", rows(100_000)).command("predict m long.csv");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let header = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(header.starts_with("prediction") && output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("the output was closed"));
}

#[test]
fn formulas_and_markup_stay_text() {
    let folder = Folder::new();
    let table =
        rows(200).replace("low", "=SUM(A1)").replace("high", "<script>").replace("x,y", "<b>,y");
    let places = table.lines().zip(["z"].into_iter().chain(["1", "2"].into_iter().cycle()));
    folder.write("t.csv", places.map(|(line, z)| format!("{line},{z}\n")).collect::<String>());
    for method in [
        "cbr t.csv --target y",
        "stream t.csv --target y",
        "bn t.csv",
        "spatial t.csv --target y --x <b> --y z",
    ] {
        folder.run(&format!("fit {method} -o m"));
        folder.run("report m t.csv -o page.html");
        let page = String::from_utf8(folder.read("page.html")).unwrap();
        assert!(
            page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("<b>")
        );
        let csv = folder.run("predict m t.csv --keep y");
        assert!(csv.contains("\n'=SUM(A1),") && !csv.contains(",=") && !csv.contains("\n="));
        assert!(folder.run("predict m t.csv --keep y --json").starts_with(r#"{"y":"=SUM(A1)","#));
        let read_back = folder.write("answers.csv", csv).json("inspect answers.csv");
        assert_eq!(read_back["columns"][0]["commonest"][0][0], "=SUM(A1)");
    }
}
