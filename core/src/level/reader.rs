//! Loads a level's tables in dependency order, and collects their validation errors.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::common_components::EntityDefinition;
use super::context::LoadContext;
use super::data::LevelData;
use super::diagnostic_list::{DiagnosticList, MAX_REPORTED_ERRORS};
use super::document::{LineIndex, Section};
use super::files::FileLoader;
use super::metadata::LevelMetadata;
use super::music::{Music, MusicConfig};
use super::player::{PlayerStart, read_player};
use super::realm::Realm;
use super::root_table::{get_singleton_section, parse_root};
use super::sculpture::read_environment;
use super::table_loader::TableLoader;
use super::tracks::{TrackConfig, TrackDefinition};
use crate::diagnostic::{Diagnostic, LevelError, ValidationError, format_unknown_name};

const MAX_TRACKS: usize = 256;

#[derive(Deserialize, JsonSchema)]
pub(super) struct EnvironmentConditionConfig {
    /// The signal condition that turns this environment on. If several are on, the last in the file
    /// applies.
    when: Option<super::SignalInput>,
    /// The realm that the level changes to while this environment applies.
    #[schemars(extend("x-defaults" = [{"from": "../realm"}]))]
    realm: Option<Realm>,
}

fn to_level_error(error: Diagnostic) -> LevelError {
    LevelError(vec![error])
}

/// Parses and validates a level. `loaders` has one entry per mechanic, in registration order.
pub(crate) fn read_level(
    text: &str,
    files: FileLoader,
    loaders: &[TableLoader],
) -> Result<LevelData, LevelError> {
    let line_index = LineIndex::new(text);
    let mut root = parse_root("level", text, &line_index).map_err(to_level_error)?;
    let metadata = LevelMetadata::take_from(&mut root).map_err(to_level_error)?;

    let mut errors = DiagnosticList::default();
    let [tracks, players, music, signals, environments] =
        ["track", "player", "music", "signal", "environment"]
            .map(|key| errors.take_tables(&mut root, key));
    let tables: Vec<_> =
        loaders.iter().map(|loader| errors.take_tables(&mut root, loader.name)).collect();
    errors.0.extend(root.report_unknown_keys().take(MAX_REPORTED_ERRORS).map(explain_unknown_key));
    let Some(track_definitions) = read_tracks(tracks, &mut errors) else {
        // Every other table is positioned relative to the tracks, so loading cannot continue.
        return Err(errors
            .fail_if_any()
            .expect_err("`read_tracks` records an error when it fails"));
    };

    let mut context = LoadContext::new(track_definitions, files);
    let start_line = players.first().map_or(1, Section::get_line);
    let PlayerStart { point: start, parcel_count: starting_parcel_count, can_jump, can_throw } =
        errors.record_result(read_player(players, &mut context)).unwrap_or_default();
    context.music = errors.record_result(read_music(music)).unwrap_or_default();
    for mut section in signals {
        if errors.0.len() >= MAX_REPORTED_ERRORS {
            break;
        }
        context.signals.current_line = section.get_line();
        errors.record_result(section.deserialize().and_then(|config| {
            context.signals.declare_signal(config).map_err(|error| section.locate_error(error))
        }));
    }

    let environments = environments.into_iter().filter_map(|mut section| {
        if errors.0.len() >= MAX_REPORTED_ERRORS {
            return None;
        }
        context.signals.current_line = section.get_line();
        let mut condition_keys = section.split_off(&["when", "realm"]);
        errors.record_result(read_environment(&mut section).and_then(|environment| {
            let EnvironmentConditionConfig { when, realm } = condition_keys.deserialize()?;
            let condition = context.signals.parse_optional_input("when", when);
            Ok((condition.map_err(|error| section.locate_error(error))?, realm, environment))
        }))
    });
    let environments = environments.collect();

    let mut names = BTreeSet::new();
    for (mechanic_index, (loader, sections)) in loaders.iter().zip(tables).enumerate() {
        for (instance_index, mut section) in sections.into_iter().enumerate() {
            if context.budget.is_exceeded() || errors.0.len() >= MAX_REPORTED_ERRORS {
                break;
            }
            context.instance_index = instance_index;
            let definition =
                EntityDefinition { table: loader.name, line: section.get_line(), mechanic_index };
            let name = errors
                .record_result((loader.load)(&mut section, definition, &mut context))
                .flatten();
            if let Some(name) = name.filter(|name| !names.insert(name.to_lowercase())) {
                let message = format!("two entities are named `{name}`; names must be unique");
                errors.0.push(section.locate_error(ValidationError::new("name", message)));
            }
        }
    }
    errors.0.append(&mut context.external_errors);
    errors.fail_if_any()?;
    context.budget.validate_density().map_err(to_level_error)?;
    let known_names: Vec<_> = names.iter().map(String::as_str).collect();
    let unresolved_names = context
        .required_names
        .into_iter()
        .filter(|(name, _)| !names.contains(name))
        .take(MAX_REPORTED_ERRORS);
    errors.0.extend(unresolved_names.map(|(name, reference)| Diagnostic {
        message: format_unknown_name("entity", &name, &known_names),
        ..reference
    }));
    errors.fail_if_any()?;

    Ok(LevelData {
        files: context.files.into_files(),
        metadata,
        track_definitions: context.track_definitions,
        start,
        start_line,
        starting_parcel_count,
        can_jump,
        can_throw,
        parcels: context.parcels,
        stamp_count: context.stamp_count,
        music: context.music,
        environments,
        warnings: context.signals.collect_warnings(),
        signal_graph: context.signals.build().map_err(to_level_error)?,
        entities: context.entities.into_indexed(),
    })
}

fn read_tracks(
    sections: Vec<Section>,
    errors: &mut DiagnosticList,
) -> Option<Vec<TrackDefinition>> {
    let track_count = sections.len();
    if track_count == 0 && errors.0.is_empty() {
        errors.0.push(Diagnostic {
            file: None,
            line: 1,
            message: "a level needs a `[[track]]` with `points`".to_owned(),
        });
    }
    if let Some(section) = sections.get(MAX_TRACKS) {
        errors.0.push(Diagnostic {
            file: None,
            line: section.get_line(),
            message: format!("a level can have at most {MAX_TRACKS} tracks, not {track_count}"),
        });
        return None;
    }
    let mut track_definitions = Vec::new();
    for mut section in sections {
        let definition = section.deserialize::<TrackConfig>().and_then(|config| {
            let result = config.validate(&track_definitions, section.get_line());
            result.map_err(|error| section.locate_error(error))
        });
        track_definitions.push(errors.record_result(definition)?);
    }
    super::overpass::limit_overpass_thickness(&mut track_definitions);
    (track_count > 0).then_some(track_definitions)
}

fn read_music(mut sections: Vec<Section>) -> Result<Music, Diagnostic> {
    let Some(section) = get_singleton_section(&mut sections, "music")? else {
        return Ok(Music::default());
    };
    section.deserialize::<MusicConfig>()?.validate().map_err(|error| section.locate_error(error))
}

/// If an `unknown key` error suggests no spelling, appends that no mechanic has that name.
fn explain_unknown_key(mut error: Diagnostic) -> Diagnostic {
    const MAX_NAME_BYTES: usize = 64;
    if let [_, key, ""] = error.message.splitn(3, '`').collect::<Vec<_>>()[..]
        && key.len() <= MAX_NAME_BYTES
    {
        error.message = format!("{}; this build has no mechanic named `{key}`", error.message);
    }
    error
}
