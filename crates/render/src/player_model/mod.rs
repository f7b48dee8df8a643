//! The player model: a procedural skeleton that is posed in every tick, and the primitives attached
//! to it.

mod animation_state;
mod gait;
mod inverse_kinematics;

use glam::{Quat, Vec2, Vec3};
use teeter_core::mechanics::parcel::count_thrown_parcels;
use teeter_core::view::Primitive::{self, Cuboid, Cylinder, Sphere};
use teeter_core::view::{
    CourierView, DrawItem, DrawItemId, Material, PaletteColor, Pattern, Pose, Shape,
};
use teeter_core::{Event, Simulation, TICK_SECONDS, Track};

use crate::smoothing::smooth_toward;
use crate::style::Style;
pub(crate) use animation_state::MIN_RUN_SPEED;
use animation_state::{AnimationBlend, AnimationState};
use gait::Gait;

const DELTA_SECONDS: f32 = TICK_SECONDS as f32;
/// The `owner` in the draw item ids of the player's parts. All level entities have higher owner
/// ids.
pub const PLAYER_OWNER_ID: u64 = 2;
pub(crate) const STANDING_HEIGHT: f32 = 1.25;
const HEAD_SIZE: Vec3 = Vec3::new(0.62, 0.45, 0.52);
const CAP_HEIGHT: f32 = 0.11;
const TORSO_SIZE: Vec3 = Vec3::new(0.42, 0.3, 0.34);
const LEG_BONE_LENGTH: f32 = 0.19;
const ARM_BONE_LENGTH: f32 = 0.19;
const ANKLE_HEIGHT: f32 = 0.07;

/// The animated model of the player.
#[derive(Clone)]
pub(crate) struct PlayerModel {
    gait: Gait,
    blend: AnimationBlend,
    state: AnimationState,
    /// Facing of the head, from -1 (left) to 1 (right). The head turns faster than the body.
    head_turn: f32,
    /// Facing of the body, from -1 (left) to 1 (right).
    body_turn: f32,
    head_pitch: f32,
    /// Smoothed slope of the ground under the feet, in radians.
    slope: f32,
    /// Displacement and velocity of the squash-and-stretch spring. A positive displacement squashes
    /// the model, and a negative one stretches it.
    squash_spring: [f32; 2],
    last_vertical_velocity: f32,
}

/// The model's draw items, and the offset of its head from the simulated head position.
pub(crate) struct PosedModel {
    pub parts: Vec<DrawItem>,
    pub head_animation_offset: Vec3,
}

impl PlayerModel {
    pub fn new(simulation: &Simulation, track: &Track) -> Self {
        let player = simulation.courier();
        let (state, facing) = (
            AnimationState::from_player(&player, false, simulation.outcome().is_some()),
            player.facing as f32,
        );
        let mut gait = Gait::default();
        // Let the feet reach their rest positions.
        (0..30).for_each(|_| gait.update(&player, track));
        Self {
            slope: gait.get_slope(),
            gait,
            blend: AnimationBlend::new(state),
            state,
            head_turn: facing,
            body_turn: facing,
            head_pitch: 0.0,
            squash_spring: [0.0; 2],
            last_vertical_velocity: 0.0,
        }
    }

    /// Returns whether a foot touched down in this tick.
    pub fn has_footstep(&self) -> bool {
        self.gait.has_footstep
    }

    /// Advances the animation by one tick.
    pub fn update(&mut self, simulation: &Simulation, track: &Track) {
        let player = simulation.courier();
        self.gait.update(&player, track);
        let [squash, squash_velocity] = &mut self.squash_spring;
        if simulation.events().contains(&Event::LAND) {
            *squash_velocity += (-self.last_vertical_velocity * 0.42).min(6.0);
        }
        if simulation.events().contains(&Event::JUMP) {
            *squash_velocity -= 2.6;
        }
        if simulation.events().contains(&Event::THROW) {
            *squash_velocity -= 3.2;
        }
        if simulation.events().contains(&Event::CATCH) {
            *squash_velocity += 3.0;
        }
        // Integrate a damped spring, with stiffness 320 and damping 17.
        *squash_velocity -= (*squash * 320.0 + *squash_velocity * 17.0) * DELTA_SECONDS;
        *squash += *squash_velocity * DELTA_SECONDS;
        self.last_vertical_velocity = player.velocity.y as f32;

        self.state =
            AnimationState::from_player(&player, *squash > 0.04, simulation.outcome().is_some());
        let overrides_throw =
            matches!(self.state, AnimationState::Carried | AnimationState::NearFall);
        if !overrides_throw && count_thrown_parcels(simulation.world()) > 0 {
            self.state = AnimationState::Throw;
        }
        self.blend.fade_toward(self.state);
        let facing = if self.state == AnimationState::Cheer { 0.0 } else { player.facing as f32 };
        // Look up at the stack when it is about to fall, and otherwise in the direction of travel.
        let looks_at_stack = self.state == AnimationState::NearFall;
        smooth_toward(
            &mut self.head_turn,
            if looks_at_stack { 0.5 * player.tilt.signum() as f32 } else { facing },
            0.05,
        );
        smooth_toward(&mut self.body_turn, facing, 0.1);
        smooth_toward(
            &mut self.slope,
            if player.mode == teeter_core::view::PlayerMode::Grounded {
                self.gait.get_slope()
            } else {
                0.0
            },
            0.08,
        );
        smooth_toward(
            &mut self.head_pitch,
            if looks_at_stack {
                0.16
            } else if self.state == AnimationState::Throw {
                0.3
            } else {
                self.slope * facing * 0.3 + self.last_vertical_velocity * 0.008
            },
            0.1,
        );
    }

    /// Poses the skeleton and returns its parts in world space.
    pub fn build_pose(&self, simulation: &Simulation, track: &Track, style: Style) -> PosedModel {
        let player = simulation.courier();
        let elapsed_seconds = simulation.tick() as f32 * DELTA_SECONDS;
        let pose = self.blend.evaluate_pose(&player, self.gait.phase, elapsed_seconds);
        let root = Pose::from_parts(
            player.position.as_vec3(),
            track.get_frame(player.at).rotation().as_quat(),
        );
        let mut builder = PartBuilder { root, parts: Vec::new() };

        // Build the skeleton downward from the top of the head, so that the parcel stack always
        // rests on the head.
        let squash = self.squash_spring[0];
        let head_animation_offset = Vec3::Y * (pose.bounce - squash * 0.9);
        // Crouching also squashes the head and torso, to leave room for the legs.
        let squash = squash + (STANDING_HEIGHT - player.head_offset.y as f32) * 0.62;
        let scale = Vec3::new(1.0 + squash * 0.45, 1.0 - squash, 1.0 + squash * 0.45);
        let head_top = player.head_offset.as_vec2().extend(0.0) + head_animation_offset;
        let head_roll = Quat::from_rotation_z(-0.4 * player.tilt as f32);
        let neck = head_top - head_roll * Vec3::Y * (CAP_HEIGHT + HEAD_SIZE.y * scale.y);
        let torso_roll = Quat::from_rotation_z(
            -pose.lean_angle * self.body_turn - 0.35 * player.lean_effort as f32
                + 0.35 * self.slope,
        );
        let hips = neck - torso_roll * Vec3::Y * TORSO_SIZE.y * scale.y;

        let head_rotation = head_roll
            * Quat::from_rotation_y(self.head_turn * 0.58 - style.get_camera_yaw() * 0.8)
            * Quat::from_rotation_x(-self.head_pitch);
        let head = Pose::from_parts(
            head_top - head_roll * Vec3::Y * (CAP_HEIGHT + HEAD_SIZE.y * scale.y / 2.0),
            head_rotation,
        );
        let torso = Pose::from_parts(
            neck.midpoint(hips),
            torso_roll * Quat::from_rotation_y(self.body_turn * 0.7 - style.get_camera_yaw() * 0.5),
        );
        builder.add_head(
            head,
            HEAD_SIZE * scale,
            Pattern::Face(self.state.get_expression(player.tilt_ratio, elapsed_seconds)),
        );
        builder.add_torso(torso, TORSO_SIZE * scale);
        self.add_legs(&mut builder, hips);
        let hands = self.add_arms(&mut builder, torso, pose.hands, &player);
        let balloon_scale = self.blend.get_weight(AnimationState::Carried);
        if balloon_scale > 0.05 {
            builder.add_balloon(
                hands[usize::from(player.facing < 0.0)],
                balloon_scale,
                -player.facing as f32,
                elapsed_seconds,
            );
        }
        PosedModel { parts: builder.parts, head_animation_offset }
    }

    fn add_legs(&self, builder: &mut PartBuilder, hips: Vec3) {
        let forward = Vec3::new(self.body_turn, 0.0, 0.35).normalize();
        for (foot, side) in self.gait.feet.iter().zip([1.0, -1.0]) {
            let sole = builder.root.inverse_transform_point(foot.position);
            let ankle = sole + foot.get_rotation() * Vec3::Y * ANKLE_HEIGHT;
            builder.add_limb(
                hips + Vec3::new(-0.06 * side, 0.02, 0.09 * side),
                ankle,
                LEG_BONE_LENGTH,
                forward,
                PaletteColor::Paper,
            );
            let shoe = Pose::from_parts(
                sole,
                foot.get_rotation() * Quat::from_rotation_y(self.body_turn * 1.25),
            ) * Pose::translation(0.0, 0.05, 0.045);
            builder.add_part(Cuboid, Vec3::new(0.15, 0.1, 0.24), shoe, PaletteColor::Wood);
        }
    }

    /// Adds the arms. Returns the hand positions, screen left first.
    fn add_arms(
        &self,
        builder: &mut PartBuilder,
        torso: Pose,
        hand_offsets: [Vec2; 2],
        player: &CourierView,
    ) -> [Vec3; 2] {
        let right_facing_weight = (self.body_turn + 1.0) / 2.0;
        let mirror = |hand: Vec2| Vec2::new(-hand.x, hand.y);
        [0, 1].map(|index| {
            let side = index as f32 * 2.0 - 1.0;
            let shoulder = torso
                * Vec3::new(side * (TORSO_SIZE.x / 2.0 + 0.02), TORSO_SIZE.y / 2.0 - 0.07, 0.0);
            let mut hand_offset =
                mirror(hand_offsets[1 - index]).lerp(hand_offsets[index], right_facing_weight);
            // Spread the arms to counterbalance the stack's tilt.
            hand_offset += Vec2::new(side * 0.3, 0.5 - side * 0.3 * player.tilt.signum() as f32)
                * (player.tilt.abs() as f32).min(0.4)
                * (1.0 - self.blend.get_weight(AnimationState::NearFall));
            let hand =
                shoulder + hand_offset.extend(0.1).clamp_length_max(2.0 * ARM_BONE_LENGTH + 0.1);
            builder.add_limb(
                shoulder,
                hand,
                ARM_BONE_LENGTH,
                Vec3::new(side * 0.6 - self.body_turn * 0.5, -1.0, 0.2),
                PaletteColor::Player,
            );
            builder.add_part(
                Sphere,
                Vec3::splat(0.15),
                Pose::from_translation(hand),
                PaletteColor::Paper,
            );
            hand
        })
    }
}

/// Collects draw items, transforming them from the player's local frame to world space.
struct PartBuilder {
    root: Pose,
    parts: Vec<DrawItem>,
}

impl PartBuilder {
    fn add_part(&mut self, kind: Primitive, size: Vec3, pose: Pose, material: impl Into<Material>) {
        let id = DrawItemId { owner: PLAYER_OWNER_ID, part: self.parts.len() as u32 };
        self.parts.push(DrawItem {
            id,
            shape: Shape::Primitive(kind, size),
            pose: self.root * pose,
            material: material.into(),
        });
    }

    fn add_cylinder(&mut self, from: Vec3, to: Vec3, thickness: f32, color: PaletteColor) {
        let rotation = Quat::from_rotation_arc(Vec3::Y, (to - from).normalize_or(Vec3::Y));
        self.add_part(
            Cylinder,
            Vec3::new(thickness, from.distance(to) + thickness / 2.0, thickness),
            Pose::from_parts(from.midpoint(to), rotation),
            color,
        );
    }

    fn add_limb(
        &mut self,
        root: Vec3,
        tip: Vec3,
        bone_length: f32,
        bend_direction: Vec3,
        color: PaletteColor,
    ) {
        let joint = inverse_kinematics::solve_middle_joint(root, tip, bone_length, bend_direction);
        self.add_cylinder(root, joint, 0.09, color);
        self.add_cylinder(joint, tip, 0.085, color);
    }

    fn add_head(&mut self, head: Pose, size: Vec3, face: Pattern) {
        self.add_part(Cuboid, size, head, PaletteColor::Paper.with_pattern(face));
        let cap = head * Pose::translation(0.0, (size.y + CAP_HEIGHT) / 2.0, 0.0);
        self.add_part(Cuboid, (size + 0.05).with_y(CAP_HEIGHT), cap, PaletteColor::Player);
        let visor = cap * Pose::new(Vec3::new(0.0, -0.035, size.z / 2.0 + 0.1), Vec3::X * -0.18);
        self.add_part(Cuboid, Vec3::new(size.x, 0.035, 0.2), visor, PaletteColor::Metal);
    }

    fn add_torso(&mut self, torso: Pose, size: Vec3) {
        self.add_part(Cuboid, size, torso, PaletteColor::Player);
        self.add_part(
            Cuboid,
            Vec3::new(0.17, 0.12, 0.02),
            torso * Pose::translation(0.0, 0.0, size.z / 2.0),
            PaletteColor::Accent,
        );
    }

    /// Adds the balloon that carries the player to the checkpoint during a respawn.
    fn add_balloon(&mut self, hand: Vec3, scale: f32, side: f32, elapsed_seconds: f32) {
        let knot =
            hand + Vec3::new(side * 0.55 + 0.08 * (elapsed_seconds * 5.0).sin(), 1.0, 0.0) * scale;
        self.add_cylinder(hand, knot, 0.015, PaletteColor::Metal);
        self.add_part(
            Sphere,
            Vec3::new(0.95, 1.1, 0.95) * scale,
            Pose::from_translation(knot + Vec3::new(side * 0.15, 0.5, 0.0) * scale),
            PaletteColor::Accent,
        );
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::Action::{self, Jump, Left, Right, Run};

    use super::*;
    use crate::testing::create_simulation;

    #[test]
    fn animation_state_transitions_are_continuous() {
        let mut simulation = create_simulation(
            "[[track]]\npoints = [[0,0,0], [90,0,0]]\n[player]\nparcels = 3\n[[slippery]]\nfrom = 30\nto = 36\n[goal]\nat = 40",
        );
        let track = simulation.scenery().tracks.remove(0);
        let mut model = PlayerModel::new(&simulation, &track);
        let script: [(&[Action], u32); 6] = [
            (&[], 20),
            (&[Right], 60),
            (&[Left], 40),
            (&[Right, Jump], 70),
            (&[Right, Run], 200),
            (&[Right], 500),
        ];
        let mut visited_states = vec![model.state];
        let get_part_offsets = |model: &PlayerModel, simulation: &Simulation| -> Vec<_> {
            model
                .build_pose(simulation, &track, Style::PictureBook)
                .parts
                .iter()
                .map(|part| part.pose.translation - simulation.courier().position.as_vec3())
                .collect()
        };
        for actions in
            script.into_iter().flat_map(|(actions, ticks)| (0..ticks).map(move |_| actions))
        {
            let previous_offsets = get_part_offsets(&model, &simulation);
            simulation.step(actions.iter().copied().collect());
            model.update(&simulation, &track);
            visited_states.push(model.state);
            for (part, (from, to)) in
                previous_offsets.iter().zip(get_part_offsets(&model, &simulation)).enumerate()
            {
                assert!(
                    from.distance(to) < 0.22,
                    "part {part} moved 0.22 m or more on tick {}",
                    simulation.tick()
                );
            }
        }
        for state in [
            AnimationState::Idle,
            AnimationState::Walk,
            AnimationState::Run,
            AnimationState::Jump,
            AnimationState::Land,
            AnimationState::Slip,
            AnimationState::NearFall,
            AnimationState::Cheer,
        ] {
            assert!(visited_states.contains(&state), "state {state:?} was never entered");
        }
    }

    #[test]
    fn feet_match_ground_slope_and_torso_tilts_partially() {
        let simulation =
            create_simulation("[[track]]\npoints = [[0,0,0], [40,30,0]]\n[player]\nat = 20");
        let track = simulation.scenery().tracks.remove(0);
        let parts = PlayerModel::new(&simulation, &track)
            .build_pose(&simulation, &track, Style::PictureBook)
            .parts;
        let get_lean_sine = |part: usize| -(parts[part].pose.rotation * Vec3::Y).x;
        // Part 3 is the torso, and 7 and 10 are the shoes. The slope's sine is 0.6.
        assert!(
            (get_lean_sine(7) - 0.6).abs() < 1e-4
                && (get_lean_sine(10) - 0.6).abs() < 1e-4
                && (0.1..0.4).contains(&get_lean_sine(3))
        );
    }
}
