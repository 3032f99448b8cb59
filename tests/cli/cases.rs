//! Each folder of testdata/ through the filter. `cargo insta review` accepts a changed result.

use crate::support::{Folder, project};

#[test]
fn testdata() {
    insta::glob!(project("testdata").to_str().unwrap(), "*/input.*", |input| {
        let case = input.parent().unwrap();
        let config =
            ["config.yaml", "config.env"].into_iter().find(|name| case.join(name).exists());
        let command =
            config.map_or("syncwaves".into(), |config| format!("syncwaves --config {config}"));
        let folder = Folder::copy_of(case);
        let run = folder.pipe(&command, std::fs::read(input).unwrap());
        let result = format!(
            "exit status {}\n----- stdout\n{}----- stderr\n{}",
            run.code, run.stdout, run.stderr
        );
        insta::with_settings!({snapshot_path => case, snapshot_suffix => "", prepend_module_to_snapshot => false, omit_expression => true}, {
            insta::assert_snapshot!("expected", result);
        });
        if run.code == 0 && run.stderr.is_empty() {
            assert_eq!(
                folder.pipe(&command, &run.stdout).ok(),
                run.stdout,
                "a second run changed {}",
                case.display()
            );
        }
    });
}
