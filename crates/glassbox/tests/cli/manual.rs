//! The manual's commands work.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::Folder;

/// Runs each line of a page's `sh` blocks that starts with `glassbox`, in order.
#[test]
fn the_commands_in_the_manual_succeed() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let pages = fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let mut count = 0;
    for page in pages.chain([root.join("README.md")]).filter(|page| page.is_file()) {
        let (text, folder) =
            (fs::read_to_string(&page).unwrap().replace("\\\n", ""), Folder::new());
        std::os::unix::fs::symlink(root.join("data"), folder.path("data")).unwrap();
        let blocks = text.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        for arguments in
            blocks.flat_map(str::lines).filter_map(|line| line.strip_prefix("glassbox "))
        {
            let mut shell = Command::new("sh");
            shell.args(["-c", &format!("\"$0\" {arguments}"), env!("CARGO_BIN_EXE_glassbox")]);
            let output = shell.current_dir(folder.path("")).output().unwrap();
            let message = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{}: {arguments}: {message}", page.display());
            count += 1;
        }
    }
    assert!(count > 0);
}
