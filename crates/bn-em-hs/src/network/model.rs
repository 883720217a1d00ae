//! What the two kinds of model share: each is a [`Network`](super::Network), and some more.

/// Makes a type whose `state.network` is a network dereference to it, and answer through it.
macro_rules! answer_through_network {
    ($model:ty, $title:literal) => {
        impl std::ops::Deref for $model {
            type Target = $crate::Network;

            fn deref(&self) -> &$crate::Network {
                &self.state.network
            }
        }

        /// With `{:#}`, no table is cut short.
        impl std::fmt::Display for $model {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(concat!($title, " of "))?;
                std::fmt::Display::fmt(&self.state.network, f)
            }
        }

        /// The answer for a row is its log-density, with missing cells integrated out.
        impl core_data::Model for $model {
            type Answer = f64;
            type Explanation = $crate::Surprises;
            type Error = $crate::Error;

            fn schema(&self) -> &core_data::Schema {
                self.state.network.schema()
            }

            fn target(&self) -> Option<&core_data::Field> {
                None
            }

            fn notes(&self) -> &[core_data::Note] {
                &self.state.network.state().notes
            }

            fn domain(&self) -> Option<&core_data::Domain> {
                self.state.network.state().domain.as_ref()
            }

            fn predict(&self, table: &core_data::Table) -> Result<Vec<f64>, $crate::Error> {
                self.state.network.log_densities(table)
            }

            fn answers(
                &self,
                table: &core_data::Table,
            ) -> Result<core_data::Answers, $crate::Error> {
                self.state.network.row_answers(table)
            }

            fn predict_one(&self, row: &core_data::Row) -> Result<f64, $crate::Error> {
                self.state.network.log_density(row)
            }

            fn explain_one(
                &self,
                row: &core_data::Row,
            ) -> Result<$crate::Surprises, $crate::Error> {
                self.state.network.row_surprises(row)
            }
        }
    };
}

pub(crate) use answer_through_network;
