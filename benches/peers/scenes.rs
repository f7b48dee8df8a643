//! The scenes that every engine simulates. In each, a character also walks back and forth on the ground.

use teeter_core::{TICKS_PER_SECOND, Tick};

const GROUND_LENGTH: f64 = 1000.0;

/// A kinematic cuboid, 0.5 m high and 2 m wide. In each period, it either rises by `rise` meters or
/// rotates by `degrees`, and then returns, with a cosine motion.
struct Platform {
    center: [f64; 2],
    length: f64,
    rise: f64,
    degrees: f64,
    period_ticks: Tick,
}

pub struct Scene {
    pub name: &'static str,
    pub segment_count: Tick,
    /// The length of a timed segment, chosen to take less than an OS scheduler's time slice.
    pub segment_ticks: Tick,
    platforms: Vec<Platform>,
    /// The x and y of the center of each dynamic 1 m cube.
    pub box_centers: Vec<[f64; 2]>,
}

pub fn create_scenes() -> [Scene; 3] {
    let get_platform_x = |index: u32| 2.4 * f64::from(index) + 2.0;
    let create_turning_platform = |index| Platform {
        center: [get_platform_x(index), 4.0],
        length: 2.0,
        rise: 0.0,
        degrees: 10.0,
        period_ticks: 300,
    };
    // Each box is offset sideways by up to 10 cm.
    let get_stacked_center = |index: u32| {
        let x = f64::from(31 + 2 * (index / 5)) + f64::from(index * 7 % 11) / 100.0;
        [x, 1.75 + f64::from(index % 5)]
    };
    let lift = Platform {
        center: [230.0, 1.0],
        length: 402.0,
        rise: 0.5,
        degrees: 0.0,
        period_ticks: 600,
    };
    [
        Scene {
            name: "walker",
            segment_count: 600,
            segment_ticks: 300,
            platforms: Vec::new(),
            box_centers: Vec::new(),
        },
        // Five minutes of 50 rotating platforms. Each is near a box, so Teeter can skip none.
        Scene {
            name: "platforms",
            segment_count: 1800,
            segment_ticks: 10,
            platforms: (0..50).map(create_turning_platform).collect(),
            box_centers: (0..20).map(|index| [get_platform_x(index * 5 / 2 + 1), 4.75]).collect(),
        },
        // One minute of 200 stacks on a slow lift, which keeps them awake.
        Scene {
            name: "stacks",
            segment_count: 3600,
            segment_ticks: 1,
            platforms: vec![lift],
            box_centers: (0..1000).map(get_stacked_center).collect(),
        },
    ]
}

impl Scene {
    /// Returns the scene as a Teeter level, in which each box is named after its index.
    pub fn format_level(&self) -> String {
        let mut text =
            format!("[player]\nat = 2\n[[track]]\npoints = [[0, 0, 0], [{GROUND_LENGTH}, 0, 0]]\n");
        if self.platforms.iter().any(|platform| platform.rise != 0.0) {
            text += &format!("[[lever]]\nat = {GROUND_LENGTH}\nsignal = 'off'\n");
        }
        for &Platform { center: [x, y], length, rise, degrees, period_ticks } in &self.platforms {
            let seconds = f64::from(period_ticks) / f64::from(2 * TICKS_PER_SECOND);
            // Without an `on` condition, a lift would let its boxes sleep.
            let motion = if rise == 0.0 {
                format!("rotate = {{ kind = 'swing', degrees = {degrees}")
            } else {
                format!("on = 'not off'\ntravel = {{ points = [[0, {rise}, 0]]")
            };
            text += &format!(
                "[[platform]]\nat = {x}\noffset = [0, {y}, 0]\nsize = [{length}, 0.5, 2]\n\
                 {motion}, duration = {seconds}, pause = 0 }}\n"
            );
        }
        for (index, [x, y]) in self.box_centers.iter().enumerate() {
            text += &format!("[[box]]\nname = '{index}'\nat = {x}\noffset = [0, {}, 0]\n", y - 0.5);
        }
        text
    }

    /// Returns the scene as the standard input of the Box3D or Jolt benchmark program.
    pub fn format_peer_input(&self) -> String {
        let mut text = format!("{} {}\n", self.segment_count, self.segment_ticks);
        text += &format!("0 {} -0.5 0 {GROUND_LENGTH} 1 2.6 0 0 0\n", GROUND_LENGTH / 2.0);
        for Platform { center: [x, y], length, rise, degrees, period_ticks } in &self.platforms {
            text += &format!("1 {x} {y} 0 {length} 0.5 2 {rise} {degrees} {period_ticks}\n");
        }
        text.extend(self.box_centers.iter().map(|[x, y]| format!("2 {x} {y} 0 1 1 1 0 0 0\n")));
        text
    }
}
