//! Signs: text prompts that are shown while the player is within range.

use crate::prelude::Primitive::Cuboid;
use crate::prelude::*;

/// A signpost that shows its text while the courier is near. Its position is that of its base.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SignConfig {
    /// The text to show. An action's name in braces, such as `{jump}`, is replaced by the key for
    /// that action.
    #[schemars(extend("examples" = ["Mind the parcels!"]))]
    text: String,
    /// The distance within which the text is shown, in metres.
    #[schemars(extend("default" = 4.5))]
    range: Option<f64>,
}

/// The static component of a `[[sign]]` table.
pub struct Sign {
    placement: PosePlacement,
    text: String,
    display_radius: f64,
}

/// Registers the `[[sign]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("sign", load_sign)
        .on_spawn(Sign::spawn)
        .on_draw_static(Sign::draw_static)
        .on_collect_interactions(collect_interactions);
}

fn load_sign(
    config: SignConfig,
    placement: PosePlacement,
    _: &mut LoadContext,
) -> Result<Sign, ValidationError> {
    /// The controls that a frontend handles, which are not actions of the simulation.
    const FRONTEND_CONTROLS: [&str; 3] = ["give_up", "restart", "pause"];
    let action_names = [&Action::ALL.map(Action::name)[..], &FRONTEND_CONTROLS].concat();
    let placeholders = config
        .text
        .split('{')
        .skip(1)
        .filter_map(|suffix| Some(suffix.split_once('}')?.0.to_lowercase()));
    if let Some(name) = placeholders.into_iter().find(|name| !action_names.contains(&name.as_str()))
    {
        return Err(ValidationError::new(
            "text",
            format_unknown_name("action", &name, &action_names),
        ));
    }
    Ok(Sign {
        placement,
        text: config.text,
        display_radius: validate_range("range", config.range.unwrap_or(4.5), 0.5..=50.0)?,
    })
}

fn collect_interactions(
    static_world: &StaticWorld,
    world: &World,
    interactions: &mut Vec<Interaction>,
) {
    for (entity, sign) in
        static_world.query_point::<&Sign>(get_interaction_origin(static_world, world))
    {
        interactions.push(Interaction {
            entity,
            position: sign.placement.position() + DVec3::Y,
            text: sign.text.clone(),
            action: None,
        });
    }
}

impl Sign {
    fn spawn(&self, context: &mut SpawnContext) {
        context.index_bounds(self.placement.get_bounds(self.display_radius));
    }

    fn draw_static(&self, entity: Entity, _: &StaticWorld, draw_list: &mut DrawList) {
        draw_list
            .begin_entity(
                entity,
                self.placement.pose * Pose::new([0.0, 0.0, -0.95].into(), [0.0, 0.0, -0.05].into()),
            )
            .add_primitive(Cuboid, [0.12, 1.5, 0.1], [0.0, 0.5, 0.0], PaletteColor::Wood)
            .add_primitive(
                Cuboid,
                [0.85, 0.6, 0.08],
                [0.0, 1.15, 0.09],
                PaletteColor::Paper.with_pattern(Pattern::Emblem),
            );
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::Right;
    use crate::testing::start_flat_level;

    #[test]
    fn frontend_controls_are_valid_placeholders() {
        let text = "{give_up}, {restart} or {pause}";
        let simulation = start_flat_level(&format!("[[sign]]\nat = 0\ntext = '{text}'"));
        assert_eq!(simulation.view().prompts[0].text, text);
    }

    #[test]
    fn text_is_shown_verbatim_only_within_range() {
        let mut simulation =
            start_flat_level("[[sign]]\nat = 10\nrange = 2\ntext = 'Press {jump}, Zoë'");
        for (distance, expected) in [(7.5, &[][..]), (8.5, &["Press {jump}, Zoë"]), (12.5, &[])] {
            simulation.hold_until(&[Right], |player| player.at > distance);
            assert_eq!(
                simulation
                    .view()
                    .prompts
                    .iter()
                    .map(|prompt| prompt.text.as_str())
                    .collect::<Vec<_>>(),
                expected
            );
        }
    }
}
