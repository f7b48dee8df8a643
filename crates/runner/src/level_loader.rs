//! Resolves a level argument or portal destination to a level file, pack, sculpture or built-in
//! level.

use std::collections::BTreeMap;
use std::path::Path;

use glam::DVec3;
use teeter_core::{Diagnostic, MAX_LEVEL_BYTES, Sculpture};

use crate::{Error, LevelLoader, LevelSource, SculptureSource, builtin, disk, files};

impl LevelLoader {
    /// Loads the file at `path_or_name`, or else the built-in level or sculpture of that name. A
    /// sculpture is wrapped in a [playground level](SculptureSource::create_playground).
    pub fn load(&self, path_or_name: &str) -> Result<LevelSource, Error> {
        self.load_from(Path::new(""), path_or_name)
    }

    /// Like [`Self::load`], but resolves a relative path against `directory`.
    pub(crate) fn load_from(
        &self,
        directory: &Path,
        path_or_name: &str,
    ) -> Result<LevelSource, Error> {
        let path = directory.join(path_or_name);
        if files::has_extension(&path, "replay") {
            let cause = "is a replay, not a level; check it with `teeter verify`, or watch it with `--replay`";
            return Err(Error::in_file(path.display(), cause));
        }
        if files::has_extension(&path, "yarn") {
            return Err(Error::in_file(
                path.display(),
                "is a dialogue script, not a level; run it with `teeter talk`",
            ));
        }
        if files::has_extension(&path, "pack") {
            let source =
                crate::Pack::open(&path)?.into_level_source(&path.display().to_string(), self)?;
            return Ok(source.with_pack_path(path));
        }
        if disk::exists(&path) && !path.is_dir() {
            let text = files::read_text(&path, MAX_LEVEL_BYTES)?;
            // A sculpture has no track, so it is never a valid level. Testing for a sculpture only
            // after an error avoids parsing a valid level twice.
            let result = self.parse_text_at_path(path.clone(), text.clone());
            if result.is_ok() || !Sculpture::is_sculpture_toml(&text) {
                return result;
            }
            let source = SculptureSource::from_text(&path.display().to_string(), text)?;
            return source
                .create_playground(DVec3::X, None, self)
                .map(|level| level.with_path(path));
        }
        if let Some((name, text)) =
            builtin::iter_sculptures().find(|(name, _)| name.eq_ignore_ascii_case(path_or_name))
        {
            return SculptureSource::from_text(name, text.to_owned())?.create_playground(
                DVec3::X,
                None,
                self,
            );
        }
        self.load_builtin(path_or_name).map_err(|error| {
            let problem =
                if path.is_dir() { "is a directory, not a level file" } else { "no such file" };
            if path_or_name.contains(['.', '/', '\\']) {
                Error::in_file(path.display(), problem)
            } else {
                error
            }
        })
    }
}

impl LevelSource {
    /// Loads the level `name` that a portal of this level leads to: a file in the same directory,
    /// or else a built-in level. It is loaded with this level's registry.
    pub fn load_portal_destination(&self, name: &str) -> Result<LevelSource, Error> {
        let loader = LevelLoader::new(self.level().registry().clone());
        let Some(level_path) = self.path() else { return loader.load_builtin(name) };
        let make_outside_directory_error =
            || Error::in_file(name, "is not a file within the level's directory");
        let path = files::resolve_within_directory(files::get_parent_directory(level_path), name)
            .ok_or_else(make_outside_directory_error)?;
        loader.load_from(
            level_path.parent().unwrap_or(level_path),
            &path.file_name().unwrap_or_default().to_string_lossy(),
        )
    }

    /// Returns the level linter's warnings, plus a warning for each portal whose destination fails
    /// to load. Each is formatted as `file:line: cause`.
    pub fn lint_level(&self) -> Vec<String> {
        // Thousands of portals may lead to one large level, so each destination is loaded only
        // once.
        let mut errors_by_destination = BTreeMap::new();
        let check_destination = |(name, line): (&str, _)| {
            let error = errors_by_destination
                .entry(name.trim().to_lowercase())
                .or_insert_with(|| self.load_portal_destination(name).err());
            let message =
                format!("this portal's destination level cannot be loaded: {}", error.as_ref()?);
            Some(Diagnostic { file: None, line, message })
        };
        let mut warnings = self.level().lint_level();
        warnings.extend(self.level().destinations().filter_map(check_destination));
        self.format_diagnostics(&warnings)
    }
}
