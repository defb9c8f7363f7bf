{{- if .Values.prometheusRule.enabled -}}
{{- /* rules.yml is a link to deploy/prometheus/rules.yml, which helm package follows. */ -}}
{{- $shipped := dict -}}
{{- range (.Files.Get "rules.yml" | fromYaml).groups }}{{ $_ := set $shipped .name . }}{{ end -}}
{{- if not $shipped }}{{ fail "the chart's rules.yml must link to deploy/prometheus/rules.yml; copy a chart with helm package or cp -L" }}{{ end -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "crosstalk.metadata" (list . .Values.prometheusRule.labels) | nindent 2 }}
spec:
  groups:
    {{- range .Values.prometheusRule.groups }}
    {{- if not (hasKey $shipped .) }}{{ fail (printf "prometheusRule.groups: there is no %q; choose from %s" . (keys $shipped | sortAlpha | join ", ")) }}{{ end }}
    {{- list (get $shipped .) | toYaml | nindent 4 }}
    {{- end }}
{{- end }}
