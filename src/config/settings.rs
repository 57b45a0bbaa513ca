//! The settings that shape an export.

use serde::{Deserialize, Serialize};

use crate::provider::{Form, ProviderName};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub forms: Vec<Form>,
    pub allow_restart: bool,
    pub layout: Layout,
    pub labels: LabelStyle,
    pub secrets: SecretMode,
    pub extract_files: bool,
    /// A provider configuration such as `kubernetes.staging`, in place of the default one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<ProviderName>,
}

/// What one layer, the config file or the flags, says of the settings.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Overrides {
    /// The forms to use, in order of preference [default: typed,manifest]
    #[arg(long, value_name = "FORM,...", value_delimiter = ',')]
    pub forms: Option<Vec<Form>>,
    /// Prefer typed resources even where the first apply then rolls a workload's pods once
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub allow_restart: Option<bool>,
    /// How resources are spread over files [default: namespace]
    #[arg(long)]
    pub layout: Option<Layout>,
    /// Which new labels start with the object's namespace [default: environment]
    #[arg(long, value_name = "STYLE")]
    pub labels: Option<LabelStyle>,
    /// Where the values of Secrets go [default: file]
    #[arg(long, value_name = "MODE")]
    pub secrets: Option<SecretMode>,
    /// Put long ConfigMap values in files beside the HCL
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", hide_possible_values = true)]
    pub extract_files: Option<bool>,
    /// The provider configuration for each resource, such as kubernetes.staging
    #[arg(short, long, value_name = "ALIAS")]
    #[serde(skip)]
    pub provider: Option<ProviderName>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// A file for each namespace
    Namespace,
    /// A file for each object
    Object,
    /// A file for each kind
    Kind,
    /// A root module for each namespace, for large clusters
    Roots,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum LabelStyle {
    /// Where the namespace names an environment, such as prod or shop-dev, or the folder has the name twice
    Environment,
    /// All of them
    Namespace,
    /// Only where the folder has the name twice
    Short,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum SecretMode {
    /// In secrets.auto.tfvars, behind sensitive variables
    File,
    /// As for file, and in no state or plan; needs Terraform or OpenTofu 1.11
    WriteOnly,
    /// Nowhere: only the variables are declared
    Variables,
    /// In the HCL itself; only for `convert` to a file or to stdout
    #[serde(skip_deserializing)]
    Inline,
    /// Secrets are not exported
    Skip,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            forms: vec![Form::Typed, Form::Manifest],
            allow_restart: false,
            layout: Layout::Namespace,
            labels: LabelStyle::Environment,
            secrets: SecretMode::File,
            extract_files: false,
            provider: None,
        }
    }
}

impl Settings {
    pub fn with(self, layer: &Overrides) -> Self {
        Self {
            forms: layer
                .forms
                .clone()
                .filter(|forms| !forms.is_empty())
                .unwrap_or(self.forms),
            allow_restart: layer.allow_restart.unwrap_or(self.allow_restart),
            layout: layer.layout.unwrap_or(self.layout),
            labels: layer.labels.unwrap_or(self.labels),
            secrets: layer.secrets.unwrap_or(self.secrets),
            extract_files: layer.extract_files.unwrap_or(self.extract_files),
            provider: layer.provider.clone().or(self.provider),
        }
    }
}
