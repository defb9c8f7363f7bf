{{- define "crosstalk.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 63 | trimSuffix "-" -}}
{{- end -}}

{{- define "crosstalk.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{/* Takes the root, and then any further labels. */}}
{{- define "crosstalk.metadata" -}}
{{- $root := first . -}}
name: {{ include "crosstalk.name" $root }}
namespace: {{ $root.Release.Namespace | quote }}
labels:
  {{- include "crosstalk.selector" $root | nindent 2 }}
  app.kubernetes.io/managed-by: {{ $root.Release.Service }}
  helm.sh/chart: {{ $root.Chart.Name }}-{{ $root.Chart.Version }}
  {{- range rest . }}{{ with . }}{{ toYaml . | nindent 2 }}{{ end }}{{ end }}
{{- end -}}

{{/* The config's port and data folder, once it has all that a pod needs. */}}
{{- define "crosstalk.settings" -}}
{{- $config := fromYaml (.Values.config | default "{}") -}}
{{- $listen := toString $config.listen -}}
{{- if not .Values.config -}}
  {{- fail "config is empty; pass your config with --set-file config=crosstalk.yaml" -}}
{{- else if $config.Error -}}
  {{- fail "config is not a YAML mapping; run crosstalk validate --no-secrets on it" -}}
{{- else if not (regexMatch `^(0\.0\.0\.0|\[::\])?:[1-9][0-9]*$` $listen) -}}
  {{- fail "config: nothing outside the pod could reach listen; set listen: 0.0.0.0:8080" -}}
{{- else if not $config.auth -}}
  {{- fail "config: auth is missing, and only loopback may go without; add auth.tokens" -}}
{{- else if not (isAbs (toString $config.data_dir)) -}}
  {{- fail "config: data_dir needs a volume, and so a full path; set data_dir: /var/lib/crosstalk" -}}
{{- else if not (or $config.database $config.database_file) -}}
  {{- fail "config: the embedded database would go with its pod; set database_file to a file in /secrets that holds a Postgres URL" -}}
{{- else if not (or $config.secret_key $config.secret_key_file) -}}
  {{- fail "config: a generated secret key would go with its pod; set secret_key_file to a file in /secrets" -}}
{{- end -}}
port: {{ regexFind "[0-9]+$" $listen }}
dataDir: {{ quote $config.data_dir }}
{{- end -}}
