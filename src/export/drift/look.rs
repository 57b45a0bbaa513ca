//! The comparison of a whole folder with its cluster, whoever wrote the folder.

use super::{DriftCheck, DriftReport, DriftScope};
use crate::diagnostic::Code;
use crate::export::{ExportError, Live, Prepared, Progress, Request, check_cluster};
use crate::source::{Cluster, Connection, Source};

/// What the cluster has said.
pub struct Look {
    pub cluster: Cluster,
    pub drift: DriftReport,
    /// What a plain second export would do. `None` for a root that no export wrote.
    pub export: Option<Prepared>,
}

impl Request {
    /// It writes nothing. `opened` is the cluster of `connection`, and spares a second login.
    pub async fn look(
        mut self,
        connection: &Connection,
        opened: Option<Cluster>,
        progress: Progress<'_>,
    ) -> Result<Look, ExportError> {
        let record = &self.workspace.record;
        let own = self.workspace.connection(connection);
        let is_the_same = own.kubeconfig == connection.kubeconfig && own.context == connection.context;
        let cluster = match opened.filter(|_| is_the_same) {
            Some(cluster) => cluster,
            None => own.open().await?,
        };
        let source = Source::Cluster(cluster.clone());
        let (drift, export) = if record.exists() {
            check_cluster(record, &source).await?;
            let selection = self.workspace.usual_selection();
            (self.objects_exist, self.compares_whole_state) = (record.imports, true);
            let export = self.prepare(&source, selection, progress).await?;
            (export.drift_report(), Some(export))
        } else {
            (self.drift_of_users_root(source, progress).await?, None)
        };
        Ok(Look { cluster, drift, export })
    }

    async fn drift_of_users_root(&self, source: Source, progress: Progress<'_>) -> Result<DriftReport, ExportError> {
        progress("reading the state", 0, 0);
        let mut live = Live::open(source).await?;
        live.facts.tools = self.tools.clone();
        let owners = self.owners(&live.source, &live.discovery).await;
        progress("reading the objects", 0, 0);
        let check = DriftCheck {
            workspace: &self.workspace,
            owners: &owners,
            scope: DriftScope::All,
            taken: None,
        };
        let mut report = check.run(&mut live).await;
        if report.objects.is_empty() && report.gaps.is_empty() {
            report.gaps.push(Code::UnreadState.says(format!(
                "the state of {} holds no Kubernetes object, so nothing was compared; apply first, or select another workspace",
                self.workspace.folder.display()
            )));
        }
        Ok(report)
    }
}
