//! The `[dialogue]` table, which loads and compiles the level's Yarn script.

#[cfg(test)]
mod tests;

use crate::prelude::*;

/// The level's Yarn Spinner 2 script.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct DialogueConfig {
    /// The path of a `.yarn` file, in the level's directory or a subdirectory of it.
    #[schemars(extend("examples" = ["talk.yarn"]))]
    file: String,
}

/// Registers the `[dialogue]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("dialogue", load_dialogue)
        .set_singleton()
        .add_event(Event::TALK)
        .add_event(Event::LINE)
        .add_event(Event::CHOOSE)
        .add_event(Event::FAREWELL)
        .on_spawn(spawn_script)
        .on_lint(lint_script)
        .on_trace(write_trace_fields)
        .on_collect_solver_hints(collect_solver_hints);
}

fn load_dialogue(
    config: DialogueConfig,
    (): (),
    context: &mut LoadContext,
) -> Result<DialogueScript, ValidationError> {
    if context.instance_index > 0 {
        return Err(ValidationError::new(
            "",
            "a level can have only one `[dialogue]` table; remove this one",
        ));
    }
    context.resources.get_or_default::<LoadedDialogue>();
    let (path, text) = context.files.read("file", &config.file)?;
    let dialogue = Dialogue::compile(&path, text).map_err(|error| {
        context.external_errors.extend(error.0);
        ValidationError::new("file", format!("`{path}` has errors"))
    })?;
    *context.resources.get_or_default() = LoadedDialogue(Some(dialogue.clone()));
    Ok(DialogueScript::load(dialogue, context))
}

/// Counts each signal that the script has turned on, and each true variable, as a milestone, since
/// these usually indicate progress. Hashes the variables and choices into the solver's state key.
fn collect_solver_hints(static_world: &StaticWorld, world: &World, hints: &mut SolverHints) {
    /// Numbers are clamped to this magnitude, so that a visit counter yields few distinct keys.
    const MAX_KEY_MAGNITUDE: f32 = 4.0;
    let (entity, script) = static_world
        .query::<&DialogueScript>()
        .next()
        .expect("this hook runs only in a level with a `[dialogue]` table");
    hints.milestone_count +=
        script.output_signals.iter().filter(|&&signal| world.signals().is_on(signal)).count()
            as u32;
    for (_, value) in &world.entities.read::<DialogueVariables>(entity).0.variables {
        hints.milestone_count += u32::from(*value == DialogueValue::Boolean(true));
        match value {
            DialogueValue::Number(number) => {
                hints.add_to_key(&number.clamp(-MAX_KEY_MAGNITUDE, MAX_KEY_MAGNITUDE).round())
            }
            _ => hints.add_to_key(value),
        }
    }
    if let Some(conversation) = world.entities.get::<Conversation>(entity) {
        hints.add_to_key(conversation.runner.choices());
    }
}

fn spawn_script(script: &DialogueScript, context: &mut SpawnContext) {
    context.insert(script.get_initial_variables());
}

fn lint_script(
    script: &DialogueScript,
    _: Entity,
    static_world: &StaticWorld,
    _: &World,
) -> Option<&'static str> {
    let has_parcels =
        static_world.query::<&Speaker>().any(|(_, speaker)| !speaker.parcels.is_empty());
    (script.gives_parcels() && !has_parcels)
        .then_some("the script has `<<give parcel>>`, but no character has `parcels`; set it on the character who gives them")
}

fn write_trace_fields(_: &DialogueScript, trace: &mut TraceContext) {
    let DialogueVariables(dialogue_state) = trace.world.entities.read(trace.entity);
    let user_variables =
        dialogue_state.variables.iter().filter(|(name, _)| !name.starts_with("$Yarn."));
    // `name[1..]` strips the `$` prefix.
    let variables =
        user_variables.map(|(name, value)| (name[1..].to_owned(), serde_json::json!(value)));
    // A `Conversation` is active only while its entity has the input focus. One that a checkpoint
    // restored may be inactive, and must not be reported as `talking`.
    let focus = trace.world.run_state().input_focus;
    let conversation = focus.and_then(|entity| trace.world.entities.get::<Conversation>(entity));
    trace.set("talking", conversation.is_some());
    trace.set(
        "line",
        conversation
            .as_ref()
            .and_then(|conversation| conversation.get_line_text())
            .unwrap_or_default(),
    );
    trace.set("variables", variables.collect::<serde_json::Map<_, _>>());
}
