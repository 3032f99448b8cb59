//! The programs that a repository is read with.

use std::cell::OnceCell;
use std::sync::Arc;

use flux_render::{Builder, Cache, ChartOptions, Charts, ClusterId, Kustomize, Rendering};

use crate::config::Config;
use crate::error::Result;
use crate::model::clusters_of;
use crate::needs::{self, Inventory};

/// In the user's cache.
const FOLDER: &str = env!("CARGO_PKG_NAME");

pub(crate) struct Tools {
    pub(crate) builder: Arc<dyn Builder>,
    pub(crate) charts: Charts,
}

/// It keeps nothing and downloads nothing.
pub(crate) const OFFLINE: ChartOptions = ChartOptions {
    may_download: false,
    cache: None,
    summaries: needs::SUMMARIES,
    is_built_in: needs::is_built_in,
};

impl Tools {
    /// Those on PATH. Only kustomize has to be there.
    pub(crate) fn find(downloads_charts: bool, is_cached: bool) -> Result<Arc<Self>> {
        let kustomize = Kustomize::find()?;
        let builder =
            if is_cached { Cache::around(kustomize, FOLDER) } else { Arc::new(kustomize) };
        let cache = is_cached.then_some(FOLDER);
        let options = ChartOptions { may_download: downloads_charts, cache, ..OFFLINE };
        Ok(Arc::new(Self { charts: Charts::new(&options, Arc::clone(&builder)), builder }))
    }

    pub(super) fn render_charts(
        &self,
        rendering: &mut Rendering,
        config: &Config,
    ) -> Result<(), flux_render::Error> {
        let without_charts = OnceCell::new();
        let expected_in = |rendering: &Rendering, cluster: ClusterId| {
            let clusters = without_charts.get_or_init(|| clusters_of(rendering, &[]));
            let cluster = &clusters[cluster.0];
            Inventory::of(cluster).expected_apis(config, cluster)
        };
        self.charts.render(rendering, expected_in)
    }
}
