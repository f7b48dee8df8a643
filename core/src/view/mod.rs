//! Plain data for frontends to draw. It is independent of any mechanic, and cannot modify the
//! simulation.

mod draw_list;
mod shapes;

use glam::{DVec2, DVec3, Vec3};
use serde::Serialize;
use teeter_dialogue::{Choice, DialogueLine};

pub use crate::math::Pose;
pub use draw_list::{DrawList, EntityDrawBuilder, TextLabel};
pub use shapes::{
    CrossSection, DrawItem, DrawItemId, FacialExpression, Material, PaletteColor, Pattern,
    Primitive, Shape, Slab, SlabPoint,
};

use crate::input::Action;
use crate::level::Realm;
use crate::time::Tick;
use crate::track::{Track, TrackId, TrackRange};

/// The geometry that is constant during a run.
#[derive(Clone, Debug)]
pub struct Scenery {
    /// The realm, which selects the palette and the skyline.
    pub realm: Realm,
    /// The tracks, indexed by [`TrackId`].
    pub tracks: Vec<Track>,
    /// The height of the bottom of the ground, in meters.
    pub base_height: f32,
    /// The ground and the other static items.
    pub items: Vec<DrawItem>,
    /// The sculptures that move or change, which [`View::items`] lists with the same ids. They are
    /// here so that a frontend can prepare them in advance, and must not be drawn from this list.
    pub dynamic_sculptures: Vec<DrawItem>,
    /// The text that is painted on static items.
    pub labels: Vec<TextLabel>,
    /// The ranges of permanent ground on which decorations can stand, each with its width in
    /// meters.
    pub decoration_ranges: Vec<(TrackRange, f32)>,
    /// The ranges that mechanics occupy, which decorations should avoid.
    pub reserved_ranges: Vec<TrackRange>,
}

/// The dynamic state to draw on one tick.
#[derive(Clone, Debug)]
pub struct View {
    /// The tick shown.
    pub tick: Tick,
    /// The player's state. Each frontend draws its own player model.
    pub player: CourierView,
    /// The items that draw the parcels on the player's head, lowest parcel first. A plain parcel
    /// has one item, and every parcel has exactly one with [`Pattern::Parcel`].
    pub stack: Vec<DrawItem>,
    /// The dynamic items near the player.
    pub items: Vec<DrawItem>,
    /// The hints and sign texts to show at the player's position.
    pub prompts: Vec<Prompt>,
    /// The center of the portal that the player has entered, with z pointing out of its front.
    pub entered_portal_pose: Option<Pose>,
    /// The current conversation, if any.
    pub speech: Option<Speech>,
}

/// The animation after the finish, in which the parcels enter the post box one by one. Rendering
/// and audio both take their timing from it. It has no effect on the simulation.
#[derive(Clone, Copy, Debug)]
pub struct Delivery {
    /// The center of the post box's slot, with z pointing out of it.
    pub slot_pose: Pose,
    /// The number of ticks since the finish.
    pub elapsed_ticks: Tick,
    /// The number of parcels delivered.
    pub parcel_count: u32,
}

impl Delivery {
    /// Returns the value of `elapsed_ticks` at which the parcel `index`, counted from the top of
    /// the stack, enters the slot. The parcels of a taller stack follow each other more closely.
    pub fn get_arrival_tick(&self, index: u32) -> Tick {
        const FIRST_ARRIVAL_TICK: Tick = 32;
        const MAX_SEQUENCE_TICKS: Tick = 48;
        FIRST_ARRIVAL_TICK + index * MAX_SEQUENCE_TICKS / self.parcel_count.max(4)
    }

    /// Returns the index of the parcel that enters the slot on this tick, if there is one.
    pub fn find_arriving_parcel(&self) -> Option<u32> {
        (0..self.parcel_count).find(|&index| self.get_arrival_tick(index) == self.elapsed_ticks)
    }

    /// Returns the value of `elapsed_ticks` at which the parcels' recipient appears.
    pub fn get_response_tick(&self) -> Tick {
        self.get_arrival_tick(self.parcel_count) + 10
    }
}

/// The state of a conversation on one tick.
#[derive(Clone, Debug, PartialEq)]
pub struct Speech {
    /// The current dialogue line. It is `None` during a wait, or if choices come before any line.
    pub line: Option<DialogueLine>,
    /// The number of characters of `line` that the typewriter effect has revealed.
    pub revealed_char_count: usize,
    /// Whether `interact` would advance or choose, rather than reveal the rest of the line.
    pub can_advance: bool,
    /// The options to choose from. It is empty unless a choice is pending.
    pub choices: Vec<Choice>,
    /// The index in `choices` of the option that `interact` would choose.
    pub selected_index: usize,
    /// The point that the camera should look at.
    pub focus: Vec3,
    /// The height of the camera's view at `focus`, in meters.
    pub view_height: f32,
}

/// A line of text that is anchored to a position in the world.
#[derive(Clone, Debug, PartialEq)]
pub struct Prompt {
    /// The anchor, in world space.
    pub position: Vec3,
    /// The text. An action's name in braces, such as `{jump}`, is a placeholder for its bound key.
    pub text: String,
    /// The action to press, if `text` describes that action's effect.
    pub action: Option<Action>,
}

/// The player's movement mode, as frontends and traces see it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PlayerMode {
    /// Standing on the track or on a solid.
    Grounded,
    /// Jumping, falling or sliding down a wall.
    Airborne,
    /// In a scripted move, during which input and hazards are disabled.
    Guided,
}

/// The state of the player (the courier) on one tick. Signed values are positive toward the track's
/// end.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CourierView {
    /// The track that the player is on.
    pub track: TrackId,
    /// The distance along that track, in meters.
    pub at: f64,
    /// The world position of the player's feet.
    pub position: DVec3,
    /// The movement mode.
    pub mode: PlayerMode,
    /// Whether the player is being moved to the checkpoint by a respawn.
    pub is_respawning: bool,
    /// Whether the player is between two teleporters, and should not be drawn.
    pub is_teleporting: bool,
    /// The world height that the camera keeps at the bottom of the view (the track's `hook` key).
    pub camera_bottom_height: Option<f64>,
    /// The velocity in m/s: x along the ground, and y upward while airborne.
    pub velocity: DVec2,
    /// The part of `velocity.x` that is due to the ground's own motion, in m/s.
    pub surface_velocity: f64,
    /// The direction that the player faces: -1 or 1.
    pub facing: f64,
    /// The cosine and sine of the slope of the solid that the player stands on, if any.
    pub platform_slope: Option<DVec2>,
    /// The friction of the ground, from 1 on firm ground to nearly 0 on ice.
    pub friction: f64,
    /// Whether the player is pushing a box.
    pub is_pushing: bool,
    /// The offset from the feet to the top of the head, where the stack stands: x along the track,
    /// y up.
    pub head_offset: DVec2,
    /// The strength of the player's lean, from -1 to 1.
    pub lean_effort: f64,
    /// The stack's angle from upright, in radians.
    pub tilt: f64,
    /// How close the top parcel is to falling, from 0 to 1, allowing for the stack's angular
    /// velocity.
    pub tilt_ratio: f64,
    /// The number of parcels that the player carries.
    pub parcel_count: usize,
}
