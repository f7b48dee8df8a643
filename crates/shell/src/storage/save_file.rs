//! Versioned JSON save files, which several running instances can update safely.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use serde::de::DeserializeOwned;
use teeter_runner::disk;
use teeter_runner::files::{self, get_parent_directory};
use teeter_runner::json::{self, ReadError};

/// A value that is stored as one versioned JSON file.
pub(crate) trait SaveFile:
    Clone + Default + PartialEq + Serialize + DeserializeOwned
{
    const FILE_NAME: &str;
    const FORMAT_VERSION: u32;
}

/// Reads `T`'s file in `directory`, applies `change` and writes the result, while holding a file
/// lock. `change` may be called twice, and is called even if the file cannot be locked or written.
///
/// A corrupt file is renamed to a backup and replaced, and a file from a later release is left
/// untouched. Both cases return an error.
pub(crate) fn update<T: SaveFile>(
    directory: Option<&Path>,
    mut change: impl FnMut(&mut T),
) -> Result<()> {
    let Some(path) = directory.map(|directory| directory.join(T::FILE_NAME)) else { return Ok(()) };
    // Do not create the directory if there is only the default value to save.
    let mut content = T::default();
    if !disk::exists(&path) {
        change(&mut content);
        if content == T::default() {
            return Ok(());
        }
    }
    // Only writing needs the lock, so a failure to lock (on a full or read-only disk) is reported
    // only if there is a change to write.
    let lock_result = lock_file(&path.with_extension("lock"));
    let (saved_content, corruption_message) = read_or_default::<T>(&path)?;
    content = saved_content.clone();
    change(&mut content);
    let write = || {
        lock_result
            .and_then(|_lock_guard| Ok(json::write_versioned(&path, T::FORMAT_VERSION, &content)?))
    };
    match ((content != saved_content).then(write), corruption_message) {
        (Some(Err(write_error)), Some(corruption_message)) => {
            bail!("{corruption_message}\n{write_error:#}")
        }
        (Some(Err(write_error)), None) => Err(write_error),
        (_, Some(corruption_message)) => bail!(corruption_message),
        (_, None) => Ok(()),
    }
}

/// Blocks until it holds an exclusive lock on `path`. Dropping the returned guard releases the
/// lock.
pub(crate) fn lock_file(path: &Path) -> Result<impl Sized + use<>> {
    disk::lock_file(path)
        .with_context(|| format!("cannot save files in {}", get_parent_directory(path).display()))
}

/// Renames the corrupt file at `path` to an unused backup name, and returns the new path.
pub(crate) fn back_up_corrupt_file(path: &Path) -> Result<PathBuf> {
    let backup_path = files::find_backup_path(path, "damaged");
    disk::rename(path, &backup_path).with_context(|| {
        format!("{} is damaged, and cannot be renamed to a backup", path.display())
    })?;
    Ok(backup_path)
}

/// Returns the saved value. If the file was corrupt, returns the default value and a message for
/// the player.
fn read_or_default<T: SaveFile>(path: &Path) -> Result<(T, Option<String>)> {
    match disk::exists(path).then(|| json::read_versioned(path, T::FORMAT_VERSION)).transpose() {
        Ok(saved_content) => Ok((saved_content.unwrap_or_default(), None)),
        Err(ReadError::Unavailable(error)) => {
            bail!("{error}. The file was not modified, and changes will not be saved to it")
        }
        Err(ReadError::Corrupt(error)) => {
            let corruption_message = format!(
                "{error}. The damaged file has been renamed to {}",
                back_up_corrupt_file(path)?.display()
            );
            Ok((T::default(), Some(corruption_message)))
        }
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use teeter_core::Action;

    use super::*;
    use crate::input::{Bindings, Control, GamepadButton, InputCommand, Key};
    use crate::screens::test_harness::ScreenTestHarness;
    use crate::storage::settings::Settings;
    use teeter_render::Style;

    #[test]
    fn format_1_settings_load_completely() {
        let path =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/1/settings.json");
        let jump_controls =
            vec![Control::Key(Key::Character('j')), Control::Gamepad(GamepadButton::North)];
        let respawn_controls = vec![Control::Key(Key::Backspace)];
        let expected = Settings {
            speed: 70.0,
            auto_balance: true,
            no_setbacks: true,
            fast_respawn: true,
            reduced_motion: true,
            text_size: 120.0,
            fullscreen: true,
            music_volume: 30.0,
            effects_volume: 60.0,
            audio_offset: -40.0,
            controls: Bindings {
                by_command: [
                    (InputCommand::Action(Action::Jump), jump_controls),
                    (InputCommand::Respawn, respawn_controls),
                ]
                .into(),
                toggles_run: true,
                toggles_crouch: true,
                dead_zone: 35.0,
            },
            ..Settings::default()
        };
        assert_eq!(
            json::read_versioned::<Settings>(&path, Settings::FORMAT_VERSION).unwrap(),
            expected
        );
    }

    #[test]
    fn unsaved_setting_persists_in_memory_and_is_saved_with_next_change() {
        let harness = ScreenTestHarness::new();
        let (mut services, lock_path) = (
            harness.create_services(Style::Diorama),
            harness.directory.path().join("settings.lock"),
        );
        services.update_settings(|settings| settings.music_volume = 10.0);
        fs::remove_file(&lock_path).and_then(|()| fs::create_dir(&lock_path)).unwrap();
        services.update_settings(|settings| settings.effects_volume = 20.0);
        assert!(services.notifications[0].0.starts_with("cannot save files in"));
        fs::remove_dir(&lock_path).unwrap();
        services.update_settings(|settings| settings.speed = 50.0);
        let Settings { music_volume, effects_volume, speed, .. } =
            harness.create_services(Style::Diorama).settings;
        assert_eq!([music_volume, effects_volume, speed], [10.0, 20.0, 50.0]);
    }
}
