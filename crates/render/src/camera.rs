//! Follow camera and perspective projection. The camera rig advances once per tick, so its motion
//! is independent of the frame rate.

use glam::{DVec3, FloatExt, Mat4, Quat, Vec2, Vec3};
use teeter_core::Track;
use teeter_core::view::{CourierView, PlayerMode, Speech};

use crate::smoothing::smooth_toward;
use crate::style::Style;

/// Default height of the view at the player's depth, in meters.
const VIEW_HEIGHT: f32 = 9.0;
/// Minimum width of the default view at the player's depth, in meters.
const MIN_VIEW_WIDTH: f32 = 12.0;
/// Height of the view's center above the player's feet on flat ground, in meters.
const FOCUS_HEIGHT: f32 = 1.75;
/// Lower limit of the near plane distance during a portal transition, in meters.
pub(crate) const MIN_NEAR_PLANE: f32 = 0.25;
/// Height that each parcel adds to the stack, in meters.
const PARCEL_HEIGHT: f32 = 0.46;
/// Maximum view height, in meters, used to frame both the player and the camera hook: the height
/// that a track's `hook` key pins to the view's bottom edge. Beyond it, the hook leaves the view.
const MAX_VIEW_HEIGHT: f32 = 16.0;
/// Extra view height during a teleport, in meters.
const TELEPORT_EXTRA_HEIGHT: f32 = 5.0;
/// Clearance above the parcel stack when framing a camera hook, in meters.
const HEADROOM: f32 = 2.0;
/// Maximum distance that the view's center is ahead of a player on a moving platform, in meters.
const MAX_PLATFORM_LOOK_AHEAD: f32 = 4.4;
/// Maximum extra view height while the player rides a moving platform, in meters.
const MAX_PLATFORM_EXTRA_HEIGHT: f32 = 2.0;
/// Height of the view during the delivery (the animation at the goal's post box), in meters.
const DELIVERY_VIEW_HEIGHT: f32 = 7.6;
/// Offset of the view's center from the post box toward screen right during the delivery, in
/// meters. It leaves the right of the screen free for the results.
const DELIVERY_LOOK_AHEAD: f32 = 2.0;

/// Number of ticks after which a new rig's smoothing has converged.
const CONVERGENCE_TICKS: u32 = 600;

/// State of the follow camera at one tick.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CameraRig {
    /// World position that the camera looks at.
    focus: Vec3,
    /// Horizontal unit vector toward screen right.
    right: Vec3,
    /// Height of the view at the player's depth, in meters.
    view_height: f32,
    /// Accumulated travel toward screen right, in meters. Drives the backdrop's parallax.
    pub scroll: f32,
    /// Accumulated rotation to the left, in radians.
    yaw: f32,
    /// Center of the portal being entered, and the transition's progress from 0 to 1.
    portal_transition: Option<(Vec3, f32)>,
    /// Height of the ground that the player last stood on. The camera follows this height, so that
    /// jumps do not move the view.
    ground_height: f32,
    /// Smoothed player position, at the height of the view's center.
    follow_position: Vec3,
    /// Offset of `focus` from `follow_position` toward screen right, in meters.
    look_ahead: f32,
    /// Predicted displacement of the platform under the player, in meters. The view shifts along it.
    pub platform_displacement: Vec3,
    /// Position of the post box during the delivery, which the view zooms in on.
    pub post_box_position: Option<Vec3>,
    /// Camera hook: the world point to align with the viewport's bottom edge.
    hook_position: Vec3,
    /// Blend weight of the hook, from 0 to 1.
    hook_weight: f32,
    /// World position that a conversation points the camera at.
    dialogue_focus: Vec3,
    dialogue_view_height: f32,
    /// Blend weight of the conversation's framing, from 0 to 1.
    dialogue_weight: f32,
    /// Fraction of the viewport's height, at its bottom, that the framing leaves free for a panel.
    bottom_inset: f32,
}

impl CameraRig {
    /// Creates a rig whose smoothing has already converged on `player`.
    pub fn new(player: &CourierView, track: &Track) -> Self {
        let foot_position = player.position.as_vec3();
        let right = track.get_frame(player.at).heading.as_vec3();
        let mut rig = Self {
            focus: foot_position,
            right,
            view_height: VIEW_HEIGHT,
            scroll: 0.0,
            yaw: 0.0,
            portal_transition: None,
            ground_height: foot_position.y,
            follow_position: foot_position,
            look_ahead: 0.0,
            platform_displacement: Vec3::ZERO,
            post_box_position: None,
            hook_position: foot_position,
            hook_weight: player.camera_bottom_height.is_some().into(),
            dialogue_focus: foot_position,
            dialogue_view_height: VIEW_HEIGHT,
            dialogue_weight: 0.0,
            bottom_inset: 0.0,
        };
        (0..CONVERGENCE_TICKS).for_each(|_| rig.follow_player(player, track));
        Self { scroll: player.at as f32, yaw: (-rig.right.z).atan2(rig.right.x), ..rig }
    }

    /// Advances the rig by one tick toward `player`.
    pub fn follow_player(&mut self, player: &CourierView, track: &Track) {
        let foot_position = player.position.as_vec3();
        let get_track_height =
            |offset: f64| track.get_frame(player.at + offset * player.facing).position.y as f32;
        self.ground_height = match player.mode {
            PlayerMode::Grounded => foot_position.y,
            PlayerMode::Guided if player.is_teleporting => foot_position.y,
            PlayerMode::Guided => get_track_height(0.0),
            // Follow a fall to lower ground, but at most 1.5 m below the track.
            PlayerMode::Airborne => {
                self.ground_height.min(foot_position.y.max(get_track_height(0.0) - 1.5))
            }
        };
        // The mean height of the next 9 m of track, relative to the track at the player.
        let elevation_ahead =
            [3.0, 6.0, 9.0].map(get_track_height).iter().sum::<f32>() / 3.0 - get_track_height(0.0);
        let stack_top = foot_position.y
            + crate::player_model::STANDING_HEIGHT
            + PARCEL_HEIGHT * player.parcel_count as f32;
        let is_scripted_move = player.mode == PlayerMode::Guided;
        let hook_view_height = player
            .camera_bottom_height
            .map_or(0.0, |hook| (stack_top + HEADROOM - hook as f32).min(MAX_VIEW_HEIGHT));
        let base_view_height = match self.post_box_position {
            Some(_) => DELIVERY_VIEW_HEIGHT,
            None => {
                VIEW_HEIGHT
                    + (self.platform_displacement.length() * 0.4).min(MAX_PLATFORM_EXTRA_HEIGHT)
            }
        };
        // Each parcel beyond the fourth adds 0.7 m to the view.
        let view_height = (base_view_height + 0.7 * player.parcel_count.saturating_sub(4) as f32)
            .max(hook_view_height);
        let teleport_extra_height = if player.is_teleporting { TELEPORT_EXTRA_HEIGHT } else { 0.0 };
        smooth_toward(
            &mut self.view_height,
            view_height + teleport_extra_height,
            if is_scripted_move { 0.3 } else { 0.8 },
        );
        let min_focus_height = stack_top + 0.7 - self.view_height / 2.0;
        // On a rising or falling platform, look ahead along its motion instead of the track's slope.
        let vertical_look_ahead = (elevation_ahead * 0.8).clamp(-2.4, 0.9).lerp(
            (self.platform_displacement.y * 0.7).clamp(-3.2, 1.8),
            self.platform_displacement.y.abs().min(1.0),
        );
        let focus_height =
            (self.ground_height + FOCUS_HEIGHT + vertical_look_ahead).max(min_focus_height);

        let heading: DVec3 = [-3.0, 1.0, 4.0, 7.0]
            .map(|offset| track.get_frame(player.at + offset).heading)
            .iter()
            .sum();
        // Turn toward the mean heading of the nearby track.
        let target_right = heading.as_vec3().normalize_or(self.right);
        let mut yaw_delta = 0.0;
        smooth_toward(
            &mut yaw_delta,
            self.right.cross(target_right).y.atan2(self.right.dot(target_right)),
            if is_scripted_move { 0.15 } else { 0.4 },
        );
        self.right = (Quat::from_rotation_y(yaw_delta) * self.right).normalize();

        let previous_focus = self.focus;
        let look_ahead = self.get_target_look_ahead(player);
        smooth_toward(&mut self.look_ahead, look_ahead, 0.8);
        smooth_toward(
            &mut self.follow_position.x,
            foot_position.x,
            if is_scripted_move { 0.05 } else { 0.12 },
        );
        smooth_toward(
            &mut self.follow_position.z,
            foot_position.z,
            if is_scripted_move { 0.05 } else { 0.12 },
        );
        smooth_toward(
            &mut self.follow_position.y,
            focus_height,
            if is_scripted_move { 0.12 } else { 0.33 },
        );
        // Clamp the smoothing lag, so that the player stays in view at any speed.
        self.follow_position.y = self
            .follow_position
            .y
            .min(foot_position.y.max(self.ground_height) + self.view_height / 2.0 - 0.6)
            .max(foot_position.y + 1.5 - self.view_height / 2.0);
        self.follow_position = (foot_position
            + (self.follow_position - foot_position).with_y(0.0).clamp_length_max(2.0))
        .with_y(self.follow_position.y);
        self.focus = self.follow_position + self.right * self.look_ahead;
        let hook_time_constant = if is_scripted_move { 0.15 } else { 0.33 };
        let bottom_height = player
            .camera_bottom_height
            .map_or(self.focus.y - self.view_height / 2.0, |hook| hook as f32);
        smooth_toward(
            &mut self.hook_weight,
            player.camera_bottom_height.is_some().into(),
            hook_time_constant,
        );
        smooth_toward(&mut self.hook_position.y, bottom_height, hook_time_constant);
        let hook_height = self
            .hook_position
            .y
            .max(stack_top + HEADROOM / 2.0 - self.view_height)
            .min(foot_position.y.max(self.ground_height) - 0.3);
        self.hook_position = self.follow_position.with_y(hook_height);
        self.scroll += (self.focus - previous_focus).dot(self.right);
        self.yaw += yaw_delta;
    }

    /// Returns the value that `look_ahead` is smoothed toward.
    fn get_target_look_ahead(&self, player: &CourierView) -> f32 {
        if let Some(post_box_position) = self.post_box_position {
            let offset = (post_box_position - player.position.as_vec3()).dot(self.right);
            return offset.clamp(-2.0, 2.0) + DELIVERY_LOOK_AHEAD;
        }
        // A moving platform's direction takes priority over the direction that the player faces.
        let platform_offset = self.platform_displacement.dot(self.right);
        (player.facing as f32 * 1.7 + player.velocity.x as f32 * 0.35).lerp(
            (platform_offset + 1.7 * platform_offset.signum())
                .clamp(-MAX_PLATFORM_LOOK_AHEAD, MAX_PLATFORM_LOOK_AHEAD),
            platform_offset.abs().min(1.0),
        )
    }

    /// Advances the conversation framing by one tick: toward the focus and view height of `speech`,
    /// or back to the player if it is `None`.
    pub fn follow_dialogue(&mut self, speech: Option<&Speech>) {
        smooth_toward(&mut self.dialogue_weight, speech.is_some().into(), 0.3);
        let (target_focus, target_height) = speech
            .map_or((self.focus, self.view_height), |speech| (speech.focus, speech.view_height));
        (0..3).for_each(|axis| {
            smooth_toward(&mut self.dialogue_focus[axis], target_focus[axis], 0.35)
        });
        smooth_toward(&mut self.dialogue_view_height, target_height, 0.35);
    }

    /// Returns a copy of the rig with the conversation framing applied.
    pub fn with_dialogue_framing(&self) -> Self {
        let shift = (self.dialogue_focus - self.focus) * self.dialogue_weight;
        Self {
            focus: self.focus + shift,
            view_height: self.view_height
                + (self.dialogue_view_height - self.view_height) * self.dialogue_weight,
            scroll: self.scroll + shift.dot(self.right),
            hook_weight: self.hook_weight * (1.0 - self.dialogue_weight),
            ..*self
        }
    }

    /// Returns a copy of the rig whose view is `scale` times as large, with its center moved by
    /// `shift` meters toward screen right.
    pub fn with_wide_framing(&self, scale: f32, shift: f32) -> Self {
        Self {
            focus: self.focus + self.right * shift,
            view_height: self.view_height * scale,
            hook_weight: 0.0,
            portal_transition: None,
            ..*self
        }
    }

    /// Returns a copy of the rig that fits its view above a panel at the bottom of the viewport.
    /// `bottom_inset` is the panel's fraction of the height, from 0 to less than 1.
    pub fn with_bottom_inset(&self, bottom_inset: f32) -> Self {
        Self { bottom_inset, ..*self }
    }

    /// Returns the point of interest: `foot_position`, blended toward the conversation's focus.
    pub fn get_point_of_interest(&self, foot_position: Vec3) -> Vec3 {
        foot_position.lerp(self.dialogue_focus - Vec3::Y, self.dialogue_weight)
    }

    /// Returns a copy of the rig that moves toward the portal's center in `transition`. When its
    /// progress is 1, the camera has just passed through the portal.
    pub fn with_portal_transition(&self, transition: Option<(Vec3, f32)>) -> Self {
        let portal_transition = transition.map(|(center, progress)| (center, progress.min(1.0)));
        Self { portal_transition, ..*self }
    }

    /// Returns the backdrop's leftward offset due to yaw, in half viewport heights. In the diorama
    /// style it matches the motion of objects at infinite distance.
    pub fn get_backdrop_pan(&self, style: Style, camera: &Camera) -> f32 {
        -self.yaw / camera.tan_half_fov.y * if style == Style::Diorama { 1.0 } else { 0.35 }
    }

    /// Returns the rig at `fraction`, from 0 to 1, between `self` and `next`.
    pub fn interpolate(&self, next: &Self, fraction: f32) -> Self {
        let lerp = |from: f32, to: f32| from + (to - from) * fraction;
        Self {
            focus: self.focus.lerp(next.focus, fraction),
            right: self.right.lerp(next.right, fraction).normalize_or(next.right),
            view_height: lerp(self.view_height, next.view_height),
            hook_position: self.hook_position.lerp(next.hook_position, fraction),
            hook_weight: lerp(self.hook_weight, next.hook_weight),
            dialogue_focus: self.dialogue_focus.lerp(next.dialogue_focus, fraction),
            dialogue_view_height: lerp(self.dialogue_view_height, next.dialogue_view_height),
            dialogue_weight: lerp(self.dialogue_weight, next.dialogue_weight),
            scroll: lerp(self.scroll, next.scroll),
            yaw: lerp(self.yaw, next.yaw),
            portal_transition: next.portal_transition.map(|(portal_center, progress)| {
                (
                    portal_center,
                    lerp(
                        self.portal_transition
                            .map_or(0.0, |(_, previous_progress)| previous_progress),
                        progress,
                    ),
                )
            }),
            ..*next
        }
    }

    /// Builds the camera for a viewport of `size` pixels.
    pub fn build_camera(&self, style: Style, size: [u32; 2]) -> Camera {
        let (fov_degrees, pitch_degrees, depth_beyond_focus) = match style {
            Style::PictureBook => (20.0_f32, 7.0_f32, 44.0),
            Style::Diorama => (32.0, 17.0, 80.0),
        };
        let aspect = size[0] as f32 / size[1] as f32;
        let tan_half_fov_y = (fov_degrees.to_radians() / 2.0).tan();
        // A narrow viewport moves the camera back, so that the view is at least `min_width` wide.
        let min_width = self.view_height.min(VIEW_HEIGHT) * MIN_VIEW_WIDTH / VIEW_HEIGHT;
        let distance = self.view_height.max(min_width / aspect * (1.0 - self.bottom_inset))
            / 2.0
            / tan_half_fov_y;
        let right = Quat::from_rotation_y(-style.get_camera_yaw()) * self.right;
        let forward =
            Quat::from_axis_angle(right, -pitch_degrees.to_radians()) * Vec3::Y.cross(right);
        // Keep the near plane distant, because an offscreen depth buffer may have only 16 bits.
        let (mut eye, mut near) = (self.focus - forward * distance, distance * 0.25);
        // Normal of the frustum's bottom plane. The eye moves vertically until that plane contains
        // the hook.
        let bottom_normal = right.cross(forward) + forward * tan_half_fov_y;
        eye.y += self.hook_weight * (self.hook_position - eye).dot(bottom_normal) / bottom_normal.y;
        // Move the eye back along the frustum's top plane, so that the view grows only at the bottom.
        let inset_distance = distance * self.bottom_inset / (1.0 - self.bottom_inset);
        eye -= (forward + right.cross(forward) * tan_half_fov_y) * inset_distance;
        let distance = distance + inset_distance;
        if let Some((portal_center, progress)) = self.portal_transition {
            // Align with the portal's center during the first half of the transition, and
            // decelerate on approach.
            let (portal_depth, apply_easing) =
                ((portal_center - eye).dot(forward), |fraction: f32| fraction.smoothstep(0.0, 1.0));
            let remaining_depth =
                (portal_depth + 1.0).powf(1.0 - apply_easing(progress)) - 1.0 - 0.3 * progress;
            eye = eye.lerp(
                portal_center - forward * portal_depth,
                apply_easing((progress * 2.0).min(1.0)),
            ) + forward * (portal_depth - remaining_depth);
            near = near.min(remaining_depth * 0.4).max(MIN_NEAR_PLANE);
        }
        Camera {
            eye,
            near,
            forward,
            right,
            up: right.cross(forward),
            tan_half_fov: Vec2::new(tan_half_fov_y * aspect, tan_half_fov_y),
            focus_distance: distance,
            far: distance + depth_beyond_focus,
            size,
        }
    }
}

impl Style {
    /// Returns the camera's yaw from a pure side view toward the track's direction, in radians.
    pub(crate) fn get_camera_yaw(self) -> f32 {
        match self {
            Self::PictureBook => 0.0,
            Self::Diorama => 0.4,
        }
    }
}

/// A perspective camera and its viewport.
#[derive(Clone, Copy, Debug)]
pub struct Camera {
    /// World position.
    pub eye: Vec3,
    /// Unit view direction.
    pub forward: Vec3,
    /// Unit vector toward screen right.
    pub right: Vec3,
    /// Unit vector toward the top of the screen.
    pub up: Vec3,
    /// Viewport width and height, in pixels.
    pub size: [u32; 2],
    /// Tangents of half the horizontal and vertical fields of view.
    pub(crate) tan_half_fov: Vec2,
    /// Distance to the focus plane, where the player is, in meters.
    pub(crate) focus_distance: f32,
    pub(crate) near: f32,
    pub(crate) far: f32,
}

impl Camera {
    /// Creates a camera that looks at `target` from `distance` meters away. `yaw` orbits it to the
    /// left and `pitch` raises it, both in radians.
    pub fn from_orbit(target: Vec3, [yaw, pitch]: [f32; 2], distance: f32, size: [u32; 2]) -> Self {
        const TAN_HALF_FOV_Y: f32 = 0.3;
        let rotation = Quat::from_rotation_y(-yaw) * Quat::from_rotation_x(-pitch);
        Self {
            eye: target + rotation * Vec3::Z * distance,
            forward: rotation * Vec3::NEG_Z,
            right: rotation * Vec3::X,
            up: rotation * Vec3::Y,
            size,
            tan_half_fov: Vec2::new(size[0] as f32 / size[1] as f32, 1.0) * TAN_HALF_FOV_Y,
            focus_distance: distance,
            near: distance * 0.1,
            far: distance * 1.5 + 50.0,
        }
    }

    /// Returns the matrix from world space to OpenGL clip space.
    pub fn get_view_projection(&self) -> Mat4 {
        let projection = glam::camera::rh::proj::opengl::perspective(
            2.0 * self.tan_half_fov.y.atan(),
            self.tan_half_fov.x / self.tan_half_fov.y,
            self.near,
            self.far,
        );
        projection * glam::camera::rh::view::look_to_mat4(self.eye, self.forward, self.up)
    }

    /// Returns the view-space depth of `point`, in meters. It is positive in front of the camera.
    pub fn get_depth(&self, point: Vec3) -> f32 {
        (point - self.eye).dot(self.forward)
    }

    /// Returns the angular size of a pixel, in radians: its size in meters at a depth of 1 m.
    pub(crate) fn get_pixel_angle(&self) -> f32 {
        2.0 * self.tan_half_fov.y / self.size[1] as f32
    }

    /// Projects `point` to normalized device coordinates, from -1 to 1 with y up.
    pub fn project(&self, point: Vec3) -> Vec2 {
        let offset = point - self.eye;
        Vec2::new(offset.dot(self.right), offset.dot(self.up))
            / self.tan_half_fov
            / self.get_depth(point).max(0.1)
    }

    /// Returns the world point at `depth` that [`Self::project`] maps to `ndc`.
    pub fn unproject(&self, ndc: Vec2, depth: f32) -> Vec3 {
        let offset = ndc * self.tan_half_fov;
        self.eye + (self.forward + self.right * offset.x + self.up * offset.y) * depth
    }

    /// Returns a bit for each side plane of the view frustum that `point` is outside. The frustum is
    /// widened by more than any outline's width. A shape is invisible if its points share a bit.
    pub(crate) fn get_outcode(&self, point: Vec3) -> u8 {
        /// In half viewport heights.
        const MARGIN: f32 = 0.08;
        let offset = point - self.eye;
        let (x, y) = (offset.dot(self.right), offset.dot(self.up));
        let limit = (self.tan_half_fov + MARGIN * self.tan_half_fov.y) * offset.dot(self.forward);
        u8::from(x > limit.x)
            | u8::from(-x > limit.x) << 1
            | u8::from(y > limit.y) << 2
            | u8::from(-y > limit.y) << 3
    }

    /// Returns whether a bounding sphere may intersect the view frustum. The test is conservative.
    pub(crate) fn is_sphere_visible(&self, center: Vec3, radius: f32) -> bool {
        let (offset, depth) = (center - self.eye, self.get_depth(center));
        let lateral_offset = Vec2::new(offset.dot(self.right), offset.dot(self.up)).abs();
        let max_offset = self.tan_half_fov * depth
            + (self.tan_half_fov * self.tan_half_fov + 1.0).sqrt() * radius;
        depth + radius > 0.0 && depth - radius < self.far && lateral_offset.cmplt(max_offset).all()
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::Action::{Jump, Right, Run};
    use teeter_core::{Action, Simulation};

    use super::*;
    use crate::testing::create_simulation;

    const STYLES: [Style; 2] = [Style::PictureBook, Style::Diorama];

    /// Steps `simulation` and a rig, with the input that `get_actions` returns for each tick. Calls
    /// `inspect` before each step, and stops when it returns `false`.
    fn run_with_rig(
        mut simulation: Simulation,
        get_actions: impl Fn(u32) -> Vec<Action>,
        mut inspect: impl FnMut(&CameraRig, &CourierView, &Track) -> bool,
    ) {
        let track = simulation.scenery().tracks.remove(0);
        let mut rig = CameraRig::new(&simulation.courier(), &track);
        while inspect(&rig, &simulation.courier(), &track) {
            simulation.step(get_actions(simulation.tick()).into_iter().collect());
            rig.follow_player(&simulation.courier(), &track);
        }
    }

    #[test]
    fn focus_lowers_before_track_descends() {
        let level_toml = "[[track]]\ncurve = 'bezier'\npoints = [[0,0,0],[0,0,0],[30,0,0], [30,0,0],[30,0,0],[30,-5,0], [30,-5,0],[30,-5,0],[60,-5,0], [60,-5,0]]";
        let mut heights = Vec::new();
        run_with_rig(
            create_simulation(level_toml),
            |_| vec![Right],
            |rig, player, _| (heights.push(rig.focus.y), player.at < 29.0).1,
        );
        assert!(
            (heights[300] - FOCUS_HEIGHT).abs() < 1e-3
                && heights[heights.len() - 1] < FOCUS_HEIGHT - 1.5,
            "final focus height: {:?}",
            heights.last()
        );
    }

    #[test]
    fn bottom_inset_fits_the_focus_plane_above_it() {
        let simulation = create_simulation("[[track]]\npoints = [[0,0,0], [60,0,0]]");
        let rig = CameraRig::new(&simulation.courier(), &simulation.scenery().tracks[0]);
        for style in STYLES {
            let camera = rig.build_camera(style, [1280, 720]);
            let inset_camera = rig.with_bottom_inset(0.25).build_camera(style, [1280, 720]);
            for (ndc, expected_ndc) in [([1.0, 1.0], [0.75, 1.0]), ([-1.0, -1.0], [-0.75, -0.5])] {
                let point = camera.unproject(ndc.into(), camera.focus_distance);
                let actual_ndc = inset_camera.project(point);
                assert!(actual_ndc.abs_diff_eq(expected_ndc.into(), 1e-4), "{actual_ndc}");
            }
        }
    }

    #[test]
    fn jump_on_flat_ground_keeps_focus_height() {
        let mut tick_count = 0;
        run_with_rig(
            create_simulation("[[track]]\npoints = [[0,0,0], [60,0,0]]"),
            |_| vec![Jump],
            |rig, _, _| {
                assert!((rig.focus.y - FOCUS_HEIGHT).abs() < 1e-3);
                tick_count += 1;
                tick_count < 60
            },
        );
    }

    #[test]
    fn spiral_track_keeps_player_in_view_and_heading_toward_screen_right() {
        let get_spiral_point = |step: u8| {
            [7.0 * f32::from(step).cos(), f32::from(step) * 1.5, -7.0 * f32::from(step).sin()]
        };
        let level_toml = format!(
            "[[track]]\npoints = {:?}\n[[kill_zone]]\nfrom = 100\nto = 110",
            (0..20).map(get_spiral_point).collect::<Vec<_>>()
        );
        let mut tick_count = 0;
        let get_actions =
            |tick: u32| if tick % 90 < 40 { vec![Right, Run, Jump] } else { vec![Right, Run] };
        run_with_rig(create_simulation(&level_toml), get_actions, |rig, player, track| {
            for (style, size) in STYLES
                .into_iter()
                .flat_map(|style| [[1280, 720], [600, 900], [2560, 1080]].map(|size| (style, size)))
            {
                let (camera, foot_position) =
                    (rig.build_camera(style, size), player.position.as_vec3());
                assert!(
                    camera.project(foot_position).abs().max_element() < 1.0,
                    "player is out of view: {style:?} at {size:?} on tick {tick_count}"
                );
                let point_ahead = foot_position + track.get_frame(player.at).heading.as_vec3();
                assert!(
                    player.mode == PlayerMode::Guided
                        || tick_count > 1200
                        || camera.project(point_ahead).x > camera.project(foot_position).x
                );
            }
            tick_count += 1;
            tick_count < 1600
        });
    }

    #[test]
    fn view_projection_matrix_matches_project_and_unproject() {
        run_with_rig(
            create_simulation("[[track]]\npoints = [[3,1,2], [20,4,-30]]"),
            |_| vec![],
            |rig, _, _| {
                let (camera, point) =
                    (rig.build_camera(Style::Diorama, [800, 600]), Vec3::new(4.0, 2.0, 0.0));
                assert!(
                    camera
                        .get_view_projection()
                        .project_point3(point)
                        .truncate()
                        .distance(camera.project(point))
                        < 1e-4
                );
                assert!(
                    camera
                        .unproject(camera.project(point), camera.get_depth(point))
                        .distance(point)
                        < 1e-4
                );
                false
            },
        );
    }

    #[test]
    fn view_grows_to_frame_hook_and_player_up_to_max_height() {
        let level_toml = "[[track]]\nhook = -1.5\ncurve = 'bezier'\npoints = [[0,0,0],[0,0,0],[10,0,0], [10,0,0],[10,0,0],[110,30,0], [110,30,0]]\n[player]\nparcels = 1";
        run_with_rig(
            create_simulation(level_toml),
            |_| vec![Right],
            |rig, player, _| {
                let foot_position = player.position.as_vec3();
                for style in STYLES {
                    for size in [[1280, 720], [800, 600], [600, 900], [2560, 1080]] {
                        let camera = rig.build_camera(style, size);
                        let [hook_ndc_y, top_ndc_y] = [-1.5, foot_position.y + 1.8]
                            .map(|y| camera.project(foot_position.with_y(y)).y);
                        assert!(
                            top_ndc_y < 1.0 && camera.project(foot_position).y > -1.0,
                            "player is out of view: {style:?} {size:?} {foot_position}"
                        );
                        assert!(
                            foot_position.y > 9.0 || (hook_ndc_y + 1.0).abs() < 0.03,
                            "hook at NDC y {hook_ndc_y}, expected -1: {style:?} {size:?} {foot_position}"
                        );
                        assert!(foot_position.y < 16.0 || hook_ndc_y < -1.1);
                    }
                }
                assert!(
                    rig.view_height <= MAX_VIEW_HEIGHT
                        && (foot_position.y < 9.0 || rig.view_height > 12.5)
                );
                player.at < 100.0
            },
        );
    }

    #[test]
    fn view_grows_during_teleport_and_recovers() {
        let level_toml = "[[track]]\npoints = [[0,0,0], [90,0,0]]\n[[teleporter]]\nfrom = { at = 0 }\nto = { at = 80 }";
        let mut heights = Vec::new();
        run_with_rig(
            create_simulation(level_toml),
            |_| vec![Action::Interact],
            |rig, player, _| {
                let player_ndc = rig
                    .build_camera(Style::PictureBook, [1280, 720])
                    .project(player.position.as_vec3());
                assert!(player_ndc.abs().max_element() < 1.0);
                (heights.push(rig.view_height), heights.len() < 400).1
            },
        );
        assert!(heights[55] > VIEW_HEIGHT + 4.0 && heights[399] < VIEW_HEIGHT + 0.05);
    }

    #[test]
    fn dialogue_framing_centers_focus_and_then_restores_camera() {
        let simulation = create_simulation("[[track]]\nhook = -2\npoints = [[0,0,0], [90,0,0]]");
        let (player, track) = (simulation.courier(), simulation.scenery().tracks.remove(0));
        let mut rig = CameraRig::new(&player, &track);
        let (initial_camera, focus) =
            (rig.build_camera(Style::Diorama, [1280, 720]), Vec3::new(60.0, 5.0, -8.0));
        let speech = Speech {
            line: None,
            revealed_char_count: 0,
            can_advance: false,
            choices: Vec::new(),
            selected_index: 0,
            focus,
            view_height: 6.0,
        };
        (0..240).for_each(|_| rig.follow_dialogue(Some(&speech)));
        for style in STYLES {
            let camera = rig.with_dialogue_framing().build_camera(style, [1280, 720]);
            assert!(camera.project(focus).length() < 0.01);
            assert!((camera.project(focus + camera.up * 3.0).y - 1.0).abs() < 0.01);
        }
        (0..240).for_each(|_| rig.follow_dialogue(None));
        assert!(
            rig.with_dialogue_framing()
                .build_camera(Style::Diorama, [1280, 720])
                .eye
                .distance(initial_camera.eye)
                < 0.01
        );
    }
}
