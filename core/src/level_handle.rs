//! A loaded level, together with the registry that loaded it.

use std::sync::Arc;

use crate::diagnostic::LevelError;
use crate::kinematics::KinematicMotion;
use crate::level::{EntityDefinition, FileLoader, Files, LevelData, Music, Realm, read_level};
use crate::mechanics::portal::Portal;
use crate::registry::Registry;
use crate::resources::Outcome;
use crate::time::Tick;
use crate::track::Track;

/// A validated level. Clones share the data.
#[derive(Clone)]
pub struct Level {
    pub(crate) data: Arc<LevelData>,
    registry: Registry,
}

impl Level {
    /// Parses and validates the TOML of a level that references no other file.
    ///
    /// ```
    /// # use teeter_core::Level;
    /// let error = Level::parse("[[track]]\npionts = []").err().unwrap();
    /// assert_eq!(error.0[0].line, 2);
    /// assert!(error.0[0].message.contains("points"));
    /// ```
    pub fn parse(text: &str) -> Result<Self, LevelError> {
        Self::parse_with(text, |_| Err("there is no such file".to_owned()))
    }

    /// Parses and validates a level's TOML. `read_file` returns the contents of a file that the
    /// level references, or an error message. It is called only with paths inside the level's
    /// directory.
    pub fn parse_with(
        text: &str,
        read_file: impl Fn(&str) -> Result<String, String> + 'static,
    ) -> Result<Self, LevelError> {
        Self::parse_with_registry(text, &Registry::standard(), read_file)
    }

    /// Like [`Self::parse_with`], but accepts the mechanics of `registry` instead of the standard ones.
    pub fn parse_with_registry(
        text: &str,
        registry: &Registry,
        read_file: impl Fn(&str) -> Result<String, String> + 'static,
    ) -> Result<Self, LevelError> {
        let data = read_level(text, FileLoader::new(read_file), registry.get_table_loaders())?;
        Ok(Self { data: Arc::new(data), registry: registry.clone() })
    }

    /// Returns the registry that loaded this level.
    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Returns the files that the level references.
    pub fn files(&self) -> &Files {
        &self.data.files
    }

    /// Returns the level's title, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.data.metadata.name.as_deref()
    }

    /// Returns the level's author, if it names one.
    pub fn author(&self) -> Option<&str> {
        self.data.metadata.author.as_deref()
    }

    /// Returns the number of parcels, including those carried at the start and the optional ones.
    pub fn total_parcel_count(&self) -> usize {
        self.data.parcels.len()
    }

    /// Returns the number of parcels that a full delivery needs: all but the optional ones.
    pub fn required_parcel_count(&self) -> usize {
        self.total_parcel_count() - self.extra_parcel_count()
    }

    /// Returns the number of optional parcels, which have `extra = true`.
    pub fn extra_parcel_count(&self) -> usize {
        self.data.parcels.iter().filter(|parcel| parcel.is_extra).count()
    }

    /// Returns the number of parcels that `outcome` delivered beyond the required number, up to the
    /// number of optional parcels.
    pub fn count_extra_parcels(&self, outcome: Outcome) -> u32 {
        let surplus = outcome.delivered.saturating_sub(self.required_parcel_count() as u32);
        surplus.min(self.extra_parcel_count() as u32)
    }

    /// Returns the number of stamps in the level.
    pub fn stamp_count(&self) -> u32 {
        self.data.stamp_count
    }

    /// Returns whether any portal leads to another level.
    pub fn has_destinations(&self) -> bool {
        self.destinations().next().is_some()
    }

    /// Returns the realm, which selects the palette and the skyline.
    pub fn realm(&self) -> Realm {
        self.data.metadata.realm
    }

    /// Returns the par time. Delivering every parcel within it earns a medal.
    pub fn par_ticks(&self) -> Option<Tick> {
        self.data.metadata.par
    }

    /// Returns the tempo, the melody and the bass line.
    pub fn music(&self) -> &Music {
        &self.data.music
    }

    /// Returns the destination level of each portal that has one, with the portal's line number.
    pub fn destinations(&self) -> impl Iterator<Item = (&str, usize)> {
        let portals = self.data.entities.query::<(&Portal, &EntityDefinition)>();
        portals.filter_map(|(_, (portal, definition))| {
            Some((portal.destination.as_deref()?, definition.line))
        })
    }

    /// Returns the motion of each table that takes the motion keys, such as a platform or a
    /// sculpture, with the table's line number. Every default has been applied.
    pub fn iter_motions(&self) -> impl Iterator<Item = (&KinematicMotion, usize)> {
        let motions = self.data.entities.query::<(&Arc<KinematicMotion>, &EntityDefinition)>();
        motions.map(|(_, (motion, definition))| (&**motion, definition.line))
    }

    /// Returns the fewest stamps that unlock a portal to `destination`, or `None` if no portal
    /// leads there.
    pub fn get_required_stamps(&self, destination: &str) -> Option<u32> {
        let portals = self.data.entities.query::<&Portal>().map(|(_, portal)| portal);
        portals
            .filter(|portal| portal.destination.as_deref() == Some(destination))
            .map(|portal| portal.required_stamps)
            .min()
    }

    /// Returns each track as the level file defines it, before `[[slippery]]` ranges displace its
    /// height.
    pub fn tracks(&self) -> impl Iterator<Item = &Track> {
        self.data.track_definitions.iter().map(|definition| &definition.track)
    }

    /// Returns the name of each signal, in lowercase.
    pub fn signal_names(&self) -> impl Iterator<Item = &str> {
        self.data.signal_graph.names.iter().map(String::as_str)
    }

    /// Returns each track's name, in the order of [`crate::TrackId`].
    pub fn track_names(&self) -> impl Iterator<Item = &str> {
        self.data.track_definitions.iter().map(|definition| definition.name.as_str())
    }
}

impl std::fmt::Debug for Level {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Level")
            .field("name", &self.data.metadata.name)
            .finish_non_exhaustive()
    }
}
