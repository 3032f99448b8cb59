//! `syncwaves install`: copies this program to where kustomize looks for the plugin `SyncWaves`.

use std::env;
use std::io::Write;
use std::path::PathBuf;

use super::ending::Exit;
use crate::error::{Error, Result};

pub(super) fn run(out: &mut dyn Write) -> Result<Exit> {
    let folder = plugin_home()?.join("syncwaves/v1/syncwaves");
    fs_err::create_dir_all(&folder)?;
    for name in file_names(env::consts::EXE_SUFFIX) {
        let plugin = folder.join(name);
        // A build that runs meanwhile sees the old plugin or the new, never half of one.
        let copy = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
        fs_err::copy(env::current_exe()?, &copy)?;
        fs_err::rename(&copy, &plugin)?;
        writeln!(out, "installed {}", plugin.display())?;
    }
    Ok(Exit::Fine)
}

/// kustomize looks for the bare name everywhere. On Windows, Go then starts the one with `.exe`.
fn file_names(program_suffix: &str) -> Vec<String> {
    let mut names = vec![format!("SyncWaves{program_suffix}"), "SyncWaves".to_owned()];
    names.dedup();
    names
}

/// kustomize searches only the first of these that exists, so we must not create one in front of it.
fn plugin_home() -> Result<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let homes = [
        variable("XDG_CONFIG_HOME").map(|config| config.join("kustomize/plugin")),
        env::home_dir().map(|home| home.join(".config/kustomize/plugin")),
        env::home_dir().map(|home| home.join("kustomize/plugin")),
    ];
    let home = homes.iter().flatten().find(|home| home.exists()).or(homes.iter().flatten().next());
    variable("KUSTOMIZE_PLUGIN_HOME").or(home.cloned()).ok_or_else(|| {
        Error::new(
            "cannot find kustomize's plugin folder: there is no home folder",
            "set KUSTOMIZE_PLUGIN_HOME",
        )
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn windows_needs_the_plugin_under_two_names() {
        assert_eq!(super::file_names(""), ["SyncWaves"]);
        assert_eq!(super::file_names(".exe"), ["SyncWaves.exe", "SyncWaves"]);
    }
}
