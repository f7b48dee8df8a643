//! Loads sculptures, and generates a playground level in which the player can walk on one.

use std::fmt::Write;
use std::path::Path;

use glam::DVec3;
use teeter_core::{MAX_LEVEL_BYTES, Sculpture};
use teeter_sculpt::DistanceField;

use crate::error::look_up_name;
use crate::{Error, LevelLoader, LevelSource, builtin, files};

/// A validated sculpture and the TOML that it was parsed from.
#[derive(Clone, Debug)]
pub struct SculptureSource {
    /// The validated sculpture.
    pub sculpture: Sculpture,
    /// The sculpture's TOML.
    pub text: String,
    /// The path or name that identifies the sculpture in messages.
    pub origin: String,
}

impl SculptureSource {
    /// Loads the file at `path_or_name`, or else the built-in sculpture of that name.
    pub fn load(path_or_name: &str) -> Result<Self, Error> {
        if Path::new(path_or_name).exists() || path_or_name.contains(['.', '/', '\\']) {
            return Self::from_text(
                path_or_name,
                files::read_text(path_or_name.as_ref(), MAX_LEVEL_BYTES)?,
            );
        }
        let text = look_up_name("sculpture", path_or_name, builtin::iter_sculptures())
            .map_err(Error::new)?;
        Self::from_text(&path_or_name.to_lowercase(), text.to_owned())
    }

    /// Parses and validates a sculpture's TOML. `origin` is its file name in messages.
    pub fn from_text(origin: &str, text: String) -> Result<Self, Error> {
        let sculpture = Sculpture::parse(&text).map_err(|error| {
            error
                .0
                .iter()
                .map(|diagnostic| Error::at_line(origin, diagnostic.line, &diagnostic.message))
                .collect::<Error>()
        })?;
        Ok(Self { sculpture, text, origin: origin.to_owned() })
    }

    /// Casts rays downward from a line through the center along `direction`, and returns the
    /// highest hit. Of two hits within 1 mm in height, the more central one is returned.
    fn find_highest_point(&self, direction: DVec3) -> Option<DVec3> {
        let (field, [bounds_min, bounds_max]) =
            (DistanceField::from_model(&self.sculpture.model), self.sculpture.model.bounds);
        let ray_origin = bounds_min.midpoint(bounds_max).with_y(2.0 * bounds_max.y - bounds_min.y);
        // There are 64 samples on each side of the center, spaced by 1/128 of the bounds' size.
        let offsets = (0..64)
            .flat_map(|step| [step, -step])
            .map(|step| direction * (bounds_max - bounds_min) * f64::from(step) / 128.0);
        let hits = offsets.filter_map(|offset| {
            field.cast_ray((ray_origin + offset).as_vec3(), glam::Vec3::NEG_Y)
        });
        hits.reduce(|highest, hit| if hit.y > highest.y + 1e-3 { hit } else { highest })
            .map(|hit| hit.as_dvec3())
    }

    /// Generates a level with one horizontal track that crosses the sculpture along `direction`.
    /// The player spawns above `landing_point`, in the sculpture's coordinates. If that is `None`,
    /// the track passes through the center, and the player spawns above the highest point along it.
    pub fn create_playground(
        &self,
        direction: DVec3,
        landing_point: Option<DVec3>,
        loader: &LevelLoader,
    ) -> Result<LevelSource, Error> {
        /// A sculpture is scaled so that its longest side has this length, unless that side is
        /// already between 0.5 and 4 times this length.
        const TARGET_LENGTH_METERS: f64 = 12.0;
        /// The length of track on each side of the sculpture.
        const TRACK_MARGIN_METERS: f64 = 5.0;
        let [bounds_min, bounds_max] = self.sculpture.model.bounds;
        let longest_side = (bounds_max - bounds_min).max_element();
        let scale =
            if (TARGET_LENGTH_METERS / 2.0..=TARGET_LENGTH_METERS * 4.0).contains(&longest_side) {
                1.0
            } else {
                TARGET_LENGTH_METERS / longest_side
            };
        let (direction, center) =
            (direction.with_y(0.0).normalize_or(DVec3::X), bounds_min.midpoint(bounds_max));
        let landing_point = landing_point.or_else(|| self.find_highest_point(direction));
        let anchor_point = landing_point.unwrap_or(center);
        let half_track_length =
            (bounds_max - bounds_min).dot(direction.abs()) / 2.0 * scale + TRACK_MARGIN_METERS;
        let anchor_distance = half_track_length + (anchor_point - center).dot(direction) * scale;
        let track_start = anchor_point.with_y(bounds_min.y) * scale - direction * anchor_distance;
        let player_keys = landing_point.map_or("at = 2".to_owned(), |point| {
            format!(
                "at = {anchor_distance}\nheight = {}",
                (point.y - bounds_min.y).max(0.0) * scale + 1.0
            )
        });
        let mut text = format!(
            "format = 1\nrealm = \"toybox\"\n\n[player]\n{player_keys}\nparcels = 3\n\n[goal]\nat = {}\n\n\
             [[track]]\npoints = [{track_start}, {}]\n\n\
             [[sculpture]]\nfile = \"sculpture.toml\"\nposition = [0, 0, 0]\nscale = {scale}\n\n[environment]\n",
            2.0 * half_track_length - 1.5,
            track_start + direction * 2.0 * half_track_length,
        );
        for (key, value) in self.sculpture.environment.to_toml_entries() {
            writeln!(text, "{key} = {value}").expect("writing to a String cannot fail");
        }
        loader.parse_text_with_files(
            &self.origin,
            text,
            [("sculpture.toml".to_owned(), self.text.clone())].into(),
        )
    }
}

#[cfg(test)]
mod tests {
    use teeter_core::{Input, Setup, Simulation};

    use super::*;

    #[test]
    fn player_lands_on_given_landing_point() {
        let text = "[environment]\nshadows = 0.5\n[[shape]]\nkind = 'cube'\nposition = [0.5, 0, -0.5]\nsize = [0.4, 1, 0.4]";
        let source = SculptureSource::from_text("a.toml", text.to_owned()).unwrap();
        let level = source
            .create_playground(
                DVec3::new(1.0, 0.3, 2.0),
                Some(DVec3::new(0.5, 0.5, -0.5)),
                &LevelLoader::standard(),
            )
            .unwrap();
        let mut simulation = Simulation::new(level.level(), Setup::default());
        (0..60).for_each(|_| _ = simulation.step(Input::NONE));
        assert!(
            simulation.courier().position.distance(DVec3::new(3.0, 3.0, -3.0)) < 0.02,
            "{:?}",
            simulation.courier()
        );
        assert_eq!(simulation.environment().shadow_strength, Some(0.5));
    }

    #[test]
    fn default_landing_point_is_highest_surface_not_central_hole() {
        let text = "[[shape]]\nkind = 'torus'\nsize = [1.5, 0.5, 1.5]";
        let level = SculptureSource::from_text("a.toml", text.to_owned())
            .unwrap()
            .create_playground(DVec3::X, None, &LevelLoader::standard())
            .unwrap();
        let mut simulation = Simulation::new(level.level(), Setup::default());
        (0..60).for_each(|_| _ = simulation.step(Input::NONE));
        assert!((simulation.courier().position.y - 1.5).abs() < 0.02);
    }
}
