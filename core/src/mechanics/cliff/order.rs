//! The orders in which a cliff's pieces fall.

use crate::prelude::*;

/// The order in which the pieces fall.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("default" = "column"))]
pub(super) enum CollapseOrder {
    /// Column by column, away from the courier.
    #[default]
    Column,
    /// Row by row from the bottom, so that the top row falls last and all at once.
    Row,
    /// Column by column, but with the lower rows falling earlier.
    Diagonal,
    /// Outward from the middle of the top row.
    #[serde(rename = "centre", alias = "center")]
    Center,
    /// In a random order, determined by the run's seed.
    Random,
}

/// A position in a cliff's grid. Row 0 is the top row.
#[derive(Clone, Copy)]
pub(super) struct GridCell {
    pub column: u32,
    pub row: u32,
}

#[derive(Clone, Copy)]
pub(super) struct GridSize {
    pub column_count: u32,
    pub row_count: u32,
}

impl CollapseOrder {
    /// Returns when the piece at `cell` falls, as a fraction of the collapse's duration.
    /// `random_fraction` is the piece's random value from 0 to 1.
    pub fn get_time_fraction(
        self,
        cell: GridCell,
        grid_size: GridSize,
        random_fraction: f64,
    ) -> f64 {
        let (column, last_column) = (f64::from(cell.column), f64::from(grid_size.column_count - 1));
        let (row, last_row) = (f64::from(cell.row), f64::from(grid_size.row_count - 1));
        let (rank, last_rank) = match self {
            Self::Column => (column, last_column),
            Self::Row => (last_row - row, last_row),
            Self::Diagonal => (column + last_row - row, last_column + last_row),
            Self::Center => {
                ((column - last_column / 2.0).abs() + row, last_column / 2.0 + last_row)
            }
            Self::Random => (random_fraction, 1.0),
        };
        rank / last_rank.max(1.0)
    }
}
