//! Lasers: constant, timed or sweeping beams, which are ray cast against the player and the parcel
//! stack.

use std::f64::consts::TAU;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, Ray, RayCast};

use crate::prelude::Primitive::{Cuboid, Sphere};
use crate::prelude::*;

/// The duration of the harmless warning beam that is shown before a laser fires.
const WARNING_TICKS: Tick = seconds_to_ticks(0.7);

/// A beam that knocks parcels off and sets the courier back. Its position is that of its lens.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LaserConfig {
    /// The beam's angle in degrees, measured upward from the track's direction. The default, -90,
    /// points straight down.
    #[schemars(extend("default" = -90))]
    angle: Option<f64>,
    /// How far the beam reaches if nothing blocks it, in metres.
    #[schemars(extend("default" = 20))]
    range: Option<f64>,
    /// The laser has power while this signal condition is true. By default it always has power.
    #[schemars(extend("x-absent" = "always has power"))]
    on: Option<SignalInput>,
    #[schemars(extend("examples" = [{"rest": 2, "fire": 1}]))]
    timer: Option<TimerConfig>,
    #[schemars(extend("examples" = [{"degrees": 30, "period": 4}]))]
    sweep: Option<SweepConfig>,
}

/// Makes the laser rest and then fire, in a repeating cycle.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct TimerConfig {
    /// The time without the beam, in seconds. The warning is shown at the end of this time.
    rest: f64,
    /// The time with the beam, in seconds.
    fire: f64,
    /// How far the cycle runs behind that of a timer with no delay, in seconds.
    #[schemars(extend("default" = 0))]
    delay: Option<f64>,
}

/// Swings the beam to both sides of the laser's `angle`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SweepConfig {
    /// How far the beam swings to each side, in degrees. A negative value starts in the other
    /// direction.
    degrees: f64,
    /// The time for one full swing, there and back, in seconds.
    period: f64,
}

/// The static component of a `[[laser]]` table.
pub struct Laser {
    placement: PosePlacement,
    angle_radians: f64,
    max_length: f64,
    power_condition: Option<Expression>,
    timer: Option<Timer>,
    sweep: Option<Sweep>,
    /// Contains the unobstructed beam at every angle of its sweep.
    beam_bounds: Aabb,
}

struct Timer {
    rest_ticks: Tick,
    cycle_ticks: Tick,
    delay_ticks: Tick,
}

struct Sweep {
    amplitude_radians: f64,
    period_ticks: Tick,
}

/// The first tick at which the laser can fire, or `None` while it has no power.
#[derive(Clone, Copy, Serialize)]
struct LaserState(Option<Tick>);

impl Component for LaserState {
    const NAME: &'static str = "laser";
}

/// Registers the `[[laser]]` table.
pub fn register(registry: &mut Registry) {
    registry
        .add_mechanic("laser", load_laser)
        .require_ground_colliders()
        .on_spawn(Laser::spawn)
        .on_draw_static(Laser::draw_static)
        .on_draw(Laser::draw)
        .on_lint(Laser::lint)
        .on_trace(Laser::write_trace_fields);
}

fn load_laser(
    config: LaserConfig,
    placement: PosePlacement,
    context: &mut LoadContext,
) -> Result<Laser, ValidationError> {
    let timer = config.timer.map(|timer| {
        let rest_ticks = validate_inline_seconds("timer", "rest", timer.rest, 0.3)?;
        let cycle_ticks = rest_ticks + validate_inline_seconds("timer", "fire", timer.fire, 0.05)?;
        Ok(Timer {
            rest_ticks,
            cycle_ticks,
            delay_ticks: validate_inline_seconds(
                "timer",
                "delay",
                timer.delay.unwrap_or(0.0),
                0.0,
            )? % cycle_ticks,
        })
    });
    let sweep = config.sweep.map(|sweep| {
        let degrees = validate_range("sweep", sweep.degrees, -180.0..=180.0)?;
        Ok(Sweep {
            amplitude_radians: degrees.to_radians(),
            period_ticks: validate_inline_seconds("sweep", "period", sweep.period, 0.5)?,
        })
    });
    context.insert(ComputedTransform(compute_transform));
    let laser = Laser {
        placement,
        angle_radians: config.angle.unwrap_or(-90.0).to_radians(),
        max_length: validate_range("range", config.range.unwrap_or(20.0), 0.1..=100.0)?,
        power_condition: context.signals.parse_optional_input("on", config.on)?,
        timer: timer.transpose()?,
        sweep: sweep.transpose()?,
        beam_bounds: Aabb::new_invalid(),
    };
    Ok(Laser { beam_bounds: laser.compute_beam_bounds(), ..laser })
}

impl Laser {
    fn compute_beam_bounds(&self) -> Aabb {
        /// Sampled beam angles are at most 5.7° apart, so the arc of the beam's tip deviates from
        /// the polyline through the sampled tips by less than 0.2% of the beam's length. The bounds
        /// add that margin.
        const SAMPLES_PER_SIDE: i32 = 32;
        let amplitude = self.sweep.as_ref().map_or(0.0, |sweep| sweep.amplitude_radians);
        let tips = (-SAMPLES_PER_SIDE..=SAMPLES_PER_SIDE).map(|index| {
            let angle =
                self.angle_radians + amplitude * f64::from(index) / f64::from(SAMPLES_PER_SIDE);
            self.placement.pose
                * (Quat::from_rotation_z(angle as f32) * Vec3::X * self.max_length as f32)
        });
        Aabb::from_points(tips.chain([self.placement.pose.translation]))
            .loosened(0.002 * self.max_length as f32)
    }

    fn has_power(&self, world: &World) -> bool {
        world.signals().evaluate_optional(&self.power_condition)
    }

    /// Returns the progress toward firing: 0 while idle, between 0 and 1 during the warning, and 1
    /// while firing.
    fn get_charge_fraction(&self, entity: Entity, world: &World) -> f64 {
        let LaserState(Some(ready_tick)) = world.entities.read(entity) else { return 0.0 };
        let get_warning_progress = |tick: Tick, fire_tick: Tick| {
            inverse_lerp(
                [f64::from(fire_tick) - f64::from(WARNING_TICKS) - 1.0, f64::from(fire_tick)],
                f64::from(tick),
            )
        };
        let timer_charge = self.timer.as_ref().map_or(1.0, |timer| {
            get_warning_progress(
                (world.tick() + timer.cycle_ticks - timer.delay_ticks) % timer.cycle_ticks,
                timer.rest_ticks,
            )
        });
        get_warning_progress(world.tick(), ready_tick).min(timer_charge)
    }

    /// Returns the pose of the lens, with +x along the beam, at the time `tick - ticks_earlier`.
    fn get_lens_pose(&self, tick: Tick, ticks_earlier: f64) -> Pose {
        let get_sweep_angle = |sweep: &Sweep| {
            sweep.amplitude_radians
                * libm::sin(
                    TAU * (f64::from(tick % sweep.period_ticks) - ticks_earlier)
                        / f64::from(sweep.period_ticks),
                )
        };
        self.placement.pose
            * Quat::from_rotation_z(
                (self.angle_radians + self.sweep.as_ref().map_or(0.0, get_sweep_angle)) as f32,
            )
    }

    /// Returns the beam's ray, as aimed `ticks_earlier` ticks ago.
    fn get_ray(&self, world: &World, ticks_earlier: f64) -> Ray {
        let lens_pose = self.get_lens_pose(world.tick(), ticks_earlier);
        Ray::new(lens_pose.translation, lens_pose.rotation * Vec3::X)
    }

    /// Returns the distance along `ray` to the first obstacle, or `max_length` if there is none.
    fn cast_beam(&self, static_world: &StaticWorld, world: &World, ray: &Ray) -> f32 {
        cast_ray(
            static_world,
            world,
            ray,
            self.max_length as f32,
            &[Layer::Ground, Layer::Solid, Layer::Parcel],
        )
    }

    fn get_beam_length(&self, static_world: &StaticWorld, world: &World) -> f32 {
        self.cast_beam(static_world, world, &self.get_ray(world, 0.0))
    }

    /// Returns the number of rays needed to cover one tick's sweep without the beam tunneling
    /// through a target.
    fn get_rays_per_tick(&self) -> u32 {
        /// The maximum distance between the tips of consecutive rays, in meters.
        const MAX_RAY_SPACING: f64 = 0.4;
        // The speed of the beam's tip at the middle of a swing, in meters per tick.
        let get_peak_tip_speed = |sweep: &Sweep| {
            self.max_length * sweep.amplitude_radians.abs() * TAU / f64::from(sweep.period_ticks)
        };
        (self.sweep.as_ref().map_or(0.0, get_peak_tip_speed) / MAX_RAY_SPACING) as u32 + 1
    }

    fn spawn(&self, context: &mut SpawnContext) {
        // Lasers are queried at the player's feet, so the bounds add the height of the player and
        // of a full stack.
        context.index_bounds(
            self.placement.get_bounds(self.max_length + 2.0 + MAX_PARCELS as f64 * PARCEL_SIZE.y),
        );
        context.subscribe_to_signals(&self.power_condition);
        context.insert(LaserState(self.has_power(context.world).then_some(0)));
    }

    fn draw(
        &self,
        entity: Entity,
        static_world: &StaticWorld,
        world: &World,
        draw_list: &mut DrawList,
    ) {
        let charge = self.get_charge_fraction(entity, world) as f32;
        let mut builder = draw_list.begin_entity(entity, self.get_lens_pose(world.tick(), 0.0));
        builder
            .add_primitive(Sphere, [0.62; 3], [-0.42, 0.0, 0.0], PaletteColor::Paper)
            .add_primitive(Cuboid, [0.26, 0.36, 0.36], [-0.12, 0.0, 0.0], PaletteColor::Metal)
            .add_primitive(
                Sphere,
                [0.22; 3],
                [0.02, 0.0, 0.0],
                if charge > 0.0 { PaletteColor::Hazard } else { PaletteColor::Metal },
            );
        if charge > 0.0 {
            builder.add_part(
                Shape::Beam { length: self.get_beam_length(static_world, world), charge },
                Pose::IDENTITY,
                PaletteColor::Hazard,
            );
        }
    }

    /// Draws the support: a post behind the track, and an arm that holds the laser over the track.
    fn draw_static(&self, entity: Entity, static_world: &StaticWorld, draw_list: &mut DrawList) {
        let Some((track, _)) = self.placement.anchor else { return };
        let post_height =
            self.placement.pose.translation.y - (static_world.min_track_height - BASE_DEPTH) as f32;
        let arm_length = static_world.get_track_width(track) / 2.0 + 0.1;
        let pivot = if self.sweep.is_some() {
            Vec3::ZERO
        } else {
            Quat::from_rotation_z(self.angle_radians as f32) * Vec3::X * -0.42
        };
        draw_list
            .begin_entity(entity, self.placement.pose * Pose::from_translation(pivot))
            .add_primitive(
                Cuboid,
                [0.14, 0.14, arm_length],
                [0.0, 0.0, -arm_length / 2.0 - 0.1],
                PaletteColor::Wood,
            )
            .add_primitive(
                Cuboid,
                [0.16, post_height, 0.16],
                [0.0, 0.2 - post_height / 2.0, -arm_length],
                PaletteColor::Wood,
            );
    }

    fn lint(&self, _: Entity, static_world: &StaticWorld, world: &World) -> Option<&'static str> {
        const MIN_BEAM_METERS: f32 = 0.05;
        let is_buried =
            self.sweep.is_none() && self.get_beam_length(static_world, world) < MIN_BEAM_METERS;
        is_buried.then_some(
            "this laser fires straight into the ground or a solid; move it with `offset`",
        )
    }

    fn write_trace_fields(&self, trace: &mut TraceContext) {
        let charge = self.get_charge_fraction(trace.entity, trace.world);
        trace.set("firing", charge == 1.0);
        trace.set("warning", charge > 0.0 && charge < 1.0);
        trace.set("length", f64::from(self.get_beam_length(trace.static_world, trace.world)));
    }
}

/// Updates the power state of each laser whose signals have changed. A laser that gains power shows
/// its warning first.
pub fn update_laser_power(static_world: &StaticWorld, world: &mut World) {
    for (entity, laser) in static_world.query_signal_changes::<&Laser>(world.signals()) {
        let has_power = laser.has_power(world);
        if has_power != world.entities.read::<LaserState>(entity).0.is_some() {
            world
                .entities
                .insert(entity, LaserState(has_power.then_some(world.tick() + WARNING_TICKS)));
        }
    }
}

/// Returns bounds that contain the player and the carried parcels.
fn compute_target_bounds(static_world: &StaticWorld, world: &World) -> Aabb {
    /// Covers rounding errors, in meters.
    const MARGIN: f32 = 0.02;
    let (player, frame) = (world.player(), world.player().frame(static_world));
    let collider = build_player_collider(&frame, player.height, player.get_collider_height());
    let Bounds(stack_bounds) = world.stack().compute_bounds(player, &frame);
    collider.shape.aabb(&collider.pose).merged(&stack_bounds).loosened(MARGIN)
}

/// Tests each firing laser near the player against the player and the parcel stack. A hit on the
/// player starts a respawn, and a hit on a parcel knocks off that parcel and those above it.
pub fn fire_lasers(static_world: &StaticWorld, world: &mut World) {
    let mut target_bounds = None;
    for (entity, laser) in static_world.query_point::<&Laser>(world.player().position(static_world))
    {
        let bounds =
            *target_bounds.get_or_insert_with(|| compute_target_bounds(static_world, world));
        if !laser.beam_bounds.intersects(&bounds) || laser.get_charge_fraction(entity, world) != 1.0
        {
            continue;
        }
        let ray_count = laser.get_rays_per_tick();
        for ray_index in 0..ray_count {
            if !world.is_vulnerable() {
                return;
            }
            let ray = laser.get_ray(world, f64::from(ray_index) / f64::from(ray_count));
            let bounds =
                target_bounds.get_or_insert_with(|| compute_target_bounds(static_world, world));
            if !bounds.intersects_local_ray(&ray, laser.max_length as f32) {
                continue;
            }
            let length = laser.cast_beam(static_world, world, &ray);
            let player = world.player();
            let collider = build_player_collider(
                &player.frame(static_world),
                player.height,
                world.stack().get_head_offset(player).y,
            );
            if collider.shape.intersects_ray(&collider.pose, &ray, length) {
                start_respawn(static_world, world);
            } else if let Some(parcel_index) =
                find_lowest_hit_parcel(static_world, world, world.stack(), |shape, pose| {
                    shape.intersects_ray(pose, &ray, length)
                })
            {
                knock_off_parcels(static_world, world, parcel_index);
                target_bounds = None;
            }
        }
    }
}

/// Returns `initial_transform` rotated to the beam's current direction.
fn compute_transform(
    entity: Entity,
    static_world: &StaticWorld,
    world: &World,
    initial_transform: Transform,
) -> Transform {
    Transform {
        rotation: static_world.read::<Laser>(entity).get_lens_pose(world.tick(), 0.0).rotation,
        ..initial_transform
    }
}

#[cfg(test)]
mod tests {
    use crate::Action::{Interact, LeanRight, Right};
    use crate::testing::{assert_near, start_flat_level};
    use crate::{Event, Simulation};

    fn format_laser_table(keys: &str) -> String {
        format!("[[laser]]\nname = 'laser'\n{keys}\n")
    }

    /// Steps `tick_count` ticks and returns one character per tick: `F` for firing, `w` for warning
    /// or `.` for idle.
    fn record_beam_states(simulation: &mut Simulation, tick_count: u32) -> String {
        let get_state_symbol = |simulation: &Simulation| match (
            simulation.get_entity_field("laser", "firing") == true,
            simulation.get_entity_field("laser", "warning") == true,
        ) {
            (true, _) => 'F',
            (_, true) => 'w',
            _ => '.',
        };
        (0..tick_count)
            .map(|_| {
                let symbol = get_state_symbol(simulation);
                simulation.hold_actions(1, &[]);
                symbol
            })
            .collect()
    }

    #[test]
    fn beam_ends_at_ground_and_respawns_player_on_contact() {
        let mut simulation = start_flat_level(&format_laser_table("at = 10\noffset = [0, 4, 0]"));
        assert_near(simulation.get_entity_field("laser", "length").as_f64().unwrap(), 4.0, 1e-5);
        simulation.hold_until_event(&[Right], Event::SETBACK);
        assert_near(simulation.courier().at, 9.74, 0.04);
    }

    #[test]
    fn timed_laser_warns_before_each_firing() {
        let mut simulation = start_flat_level(&format_laser_table(
            "at = 10\noffset = [0, 4, 0]\ntimer = { rest = 1.5, fire = 0.5 }",
        ));
        assert_eq!(
            record_beam_states(&mut simulation, 240),
            [".".repeat(48), "w".repeat(42), "F".repeat(30)].concat().repeat(2)
        );
    }

    #[test]
    fn powered_on_laser_shows_harmless_warning_first() {
        let mut simulation = start_flat_level(&format!(
            "[[lever]]\nat = 0\nsignal = 'a'\n{}",
            format_laser_table("at = 0\noffset = [0, 4, 0]\non = 'a'")
        ));
        assert_eq!(record_beam_states(&mut simulation, 3), "...");
        simulation.hold_actions(1, &[Interact]);
        assert_eq!(record_beam_states(&mut simulation, 41), "w".repeat(41));
        assert_eq!(
            (simulation.setbacks(), simulation.hold_actions(1, &[])),
            (0, vec![Event::SETBACK])
        );
    }

    #[test]
    fn fast_sweep_covers_its_full_angle() {
        // From a height of 30 m, a beam at 45° meets the ground 30 m to the side.
        for (distance, should_hit) in [(52.2, true), (63.0, true), (77.7, true), (82.0, false)] {
            let keys =
                "at = 50\noffset = [0, 30, 0]\nrange = 60\nsweep = { degrees = 45, period = 0.5 }";
            let mut simulation = start_flat_level(&format!(
                "[player]\nat = {distance}\n{}",
                format_laser_table(keys)
            ));
            assert_eq!(
                simulation.hold_actions(30, &[]).contains(&Event::SETBACK),
                should_hit,
                "at {distance}"
            );
        }
    }

    #[test]
    fn box_blocks_beam() {
        let laser_table = format_laser_table("at = 20\noffset = [0, 0.6, 0]\nangle = 180");
        assert!(
            start_flat_level(&format!("[player]\nat = 2\n{laser_table}"))
                .hold_actions(1, &[])
                .contains(&Event::SETBACK)
        );
        let mut simulation =
            start_flat_level(&format!("[player]\nat = 2\n{laser_table}[[box]]\nat = 4"));
        assert!(simulation.hold_actions(300, &[Right]).is_empty());
        assert!(simulation.courier().at > 8.0);
    }

    #[test]
    fn beam_knocks_off_hit_parcel_and_parcels_above() {
        // The second of four parcels spans the heights 1.71 m to 2.17 m.
        let mut simulation = start_flat_level(&format!(
            "[player]\nparcels = 4\n{}",
            format_laser_table("at = 10\noffset = [0, 5, 0]\nrange = 3.05")
        ));
        assert_eq!(simulation.hold_actions(300, &[Right]), [Event::DROP; 3]);
        assert_eq!(simulation.courier().parcel_count, 1);
    }

    #[test]
    fn leaning_lowers_stack_below_beam() {
        // Four upright parcels reach 3.09 m, and the beam ends at 2.8 m.
        let level_text = format!(
            "[player]\nparcels = 4\n{}",
            format_laser_table("at = 10\noffset = [0, 5, 0]\nrange = 2.2")
        );
        assert!(start_flat_level(&level_text).hold_actions(300, &[Right]).contains(&Event::DROP));

        let mut simulation = start_flat_level(&level_text);
        simulation.hold_until(&[Right], |player| player.at > 6.0);
        simulation.hold_until(&[Right, LeanRight], |player| player.at > 9.6);
        assert!(simulation.hold_actions(180, &[Right]).is_empty());
        assert_eq!(simulation.courier().parcel_count, 4);
    }

    #[test]
    fn respawn_immunity_lets_player_leave_beam_over_checkpoint() {
        let mut simulation = start_flat_level(&format_laser_table("at = 0\noffset = [0, 4, 0]"));
        simulation.hold_until_event(&[], Event::RESPAWN);
        assert!(
            simulation.hold_actions(30, &[]).is_empty()
                && simulation.hold_actions(120, &[Right]).is_empty()
        );
    }
}
