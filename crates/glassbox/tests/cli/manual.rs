//! The manual's commands work, and print what it shows.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::Folder;

/// In a `console` block, a line of this stands for any lines, and at a line's end for the rest of it.
const CUT: &str = "...";

/// Whether `printed` has the `shown` lines, in order, with others only where they are cut.
fn agrees(shown: &[&str], printed: &[&str]) -> bool {
    match (shown, printed) {
        ([], _) => printed.is_empty(),
        ([line, rest @ ..], _) if line.trim() == CUT => {
            (0..=printed.len()).any(|skipped| agrees(rest, &printed[skipped..]))
        }
        ([line, rest @ ..], [own, others @ ..]) => {
            let is_same = line
                .strip_suffix(CUT)
                .map_or(line == own, |start| own.starts_with(start.trim_end()));
            is_same && agrees(rest, others)
        }
        (_, []) => false,
    }
}

fn run(folder: &Folder, arguments: &str) -> String {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("\"$0\" {arguments}"), env!("CARGO_BIN_EXE_glassbox")]);
    let output = shell.current_dir(folder.path("")).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs, in order, each line of a page's `sh` blocks that starts with `glassbox`, and each command
/// of its `console` blocks.
#[test]
fn the_commands_in_the_manual_succeed_and_print_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut compared = 0;
    for page in pages.chain([root.join("README.md")]).filter(|page| page.is_file()) {
        let (text, folder) =
            (fs::read_to_string(&page).unwrap().replace("\\\n", ""), Folder::new());
        std::os::unix::fs::symlink(root.join("data"), folder.path("data")).unwrap();
        for (kind, block) in
            text.split("```").skip(1).step_by(2).filter_map(|all| all.split_once('\n'))
        {
            if kind == "sh" {
                let commands = block.lines().filter_map(|line| line.strip_prefix("glassbox "));
                commands.for_each(|arguments| _ = run(&folder, arguments));
            }
            for session in block.split("$ glassbox ").skip(1).filter(|_| kind == "console") {
                let lines: Vec<&str> = session.trim_end().lines().collect();
                let printed = run(&folder, lines[0]);
                let all: Vec<&str> = printed.trim_end().lines().map(str::trim_end).collect();
                assert!(
                    agrees(&lines[1..], &all),
                    "{}: {} prints\n{printed}",
                    page.display(),
                    lines[0]
                );
                compared += 1;
            }
        }
    }
    assert!(compared > 0);
}

#[test]
fn a_changed_or_missing_line_is_noticed() {
    let printed = ["one", "two and more", "three"];
    assert!(agrees(&["...", "two ...", "three"], &printed));
    assert!(!agrees(&["one", "three"], &printed) && !agrees(&["...", "two", "..."], &printed));
}
