//! Takes screenshots with `--shot`, and classifies their pixels by color.

use std::io::BufReader;
use std::ops::Range;

use crate::desktop::VirtualDesktop;
use crate::executables::run_successfully;

pub const SCREENSHOT_WIDTH: usize = 1280;
pub const FLAT_LEVEL: &str = "[[track]]\npoints = [[0,0,0], [100,0,0]]\n[player]\nat = 50\n";

pub type Pixel = [u8; 3];

pub struct Screenshot {
    pub stdout: String,
    width: usize,
    pub pixels: Vec<Pixel>,
}

impl Screenshot {
    /// Runs `frontend` with `arguments` and captures `tick`. `teeter-3d` runs with no display,
    /// because it can render headless.
    pub fn capture(
        desktop: &VirtualDesktop,
        frontend: &str,
        arguments: &[&str],
        tick: u32,
    ) -> Self {
        let mut command = desktop.create_command(frontend);
        if frontend == "teeter-3d" {
            command.env_remove("DISPLAY");
        }
        let stdout = run_successfully(command.args(arguments).args([
            "--shot",
            &tick.to_string(),
            "--out",
            "shot.png",
        ]));
        let mut reader = png::Decoder::new(BufReader::new(
            std::fs::File::open(desktop.get_path("shot.png")).unwrap(),
        ))
        .read_info()
        .unwrap();
        let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
        reader.next_frame(&mut bytes).unwrap();
        Self {
            stdout,
            width: reader.info().width as usize,
            pixels: bytes.chunks(4).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect(),
        }
    }

    pub fn capture_level(frontend: &str, level: &str, tick: u32) -> Self {
        let desktop = VirtualDesktop::new();
        desktop.write_file("level.toml", level);
        Self::capture(&desktop, frontend, &["level.toml"], tick)
    }

    pub fn get_region(&self, columns: Range<usize>, rows: Range<usize>) -> Vec<Pixel> {
        rows.flat_map(|row| self.pixels[row * self.width..][columns.clone()].to_vec()).collect()
    }
}

pub fn count_pixels(pixels: &[Pixel], predicate: fn(&Pixel) -> bool) -> usize {
    pixels.iter().filter(|pixel| predicate(pixel)).count()
}

pub fn is_outline_color(pixel: &Pixel) -> bool {
    pixel.iter().all(|&channel| channel < 90)
}

pub fn is_sand_color(&[red, green, blue]: &Pixel) -> bool {
    red > 140 && red > green && green > blue && red - blue > 50 && red - green < 70
}

pub fn is_player_color(&[red, green, blue]: &Pixel) -> bool {
    red > 150 && green < 100 && blue < 75
}

/// Returns whether `pixel` has the color of a menu's selected button.
pub fn is_selection_color(pixel: &Pixel) -> bool {
    pixel.iter().zip([248, 189, 69]).all(|(channel, expected)| channel.abs_diff(expected) <= 2)
}
