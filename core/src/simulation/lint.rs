//! Warnings about likely mistakes in a valid level.

use super::Simulation;
use super::spawn_point_lint::lint_spawn_points;
use super::track_lint::lint_track;
use crate::components::Despawned;
use crate::diagnostic::Diagnostic;
use crate::level::EntityDefinition;
use crate::level_handle::Level;
use crate::mechanics::goal::Goal;
use crate::setup::Setup;
use crate::systems::conversation::DialogueScript;

impl Level {
    /// Returns the warnings found while parsing. This runs no simulation.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.data.warnings
    }

    /// Returns [`Self::warnings`] and the warnings that a short simulation finds, sorted by line,
    /// and then the warnings about the dialogue script.
    pub fn lint_level(&self) -> Vec<Diagnostic> {
        let data = &self.data;
        let mut warnings = data.warnings.clone();
        if !self.has_destinations() && data.entities.query::<&Goal>().next().is_none() {
            warnings.push(Diagnostic {
                file: None,
                line: 1,
                message: "there is no `[goal]`, so the level cannot be finished".to_owned(),
            });
        }
        warnings.extend(data.track_definitions.iter().filter_map(lint_track));
        let (spawn_point_warnings, settled_simulation) =
            lint_spawn_points(&Simulation::new(self, Setup::default()));
        warnings.extend(spawn_point_warnings);
        let (static_world, world) = (settled_simulation.static_world(), settled_simulation.world());
        for (entity, definition) in static_world.query::<&EntityDefinition>() {
            let is_despawned = world.entities.has::<Despawned>(entity);
            let messages = match is_despawned {
                true => vec![
                    "this falls out of the world as soon as the level starts; \
                    place it over solid ground"
                        .to_owned(),
                ],
                false => Vec::from_iter(
                    self.registry()
                        .get_hooks(definition)
                        .lint
                        .iter()
                        .filter_map(|lint| lint(entity, static_world, world)),
                ),
            };
            warnings.extend(messages.into_iter().map(|message| Diagnostic {
                file: None,
                line: definition.line,
                message,
            }));
        }
        warnings.sort_by_key(|warning| warning.line);
        let scripts = static_world.query::<&DialogueScript>();
        warnings.extend(scripts.flat_map(|(_, script)| script.dialogue.get_warnings()));
        warnings
    }
}
