package main

import (
	"bytes"
	_ "embed"
	"os"
	"path/filepath"
	"text/template"
)

//go:embed cluster-template.yaml.tmpl
var clusterTemplate string

// clusterTemplates writes a clusterctl template for each type of network. clusterctl wants each as
// one whole file, and they differ in a few lines.
func clusterTemplates() {
	// Double braces belong to cloud-init.
	source := must(template.New("cluster").Delims("[[", "]]").Parse(clusterTemplate))
	for network, file := range map[string]string{
		"isolated": "cluster-template.yaml",
		"vpc":      "cluster-template-vpc.yaml",
		"shared":   "cluster-template-shared.yaml",
		"routed":   "cluster-template-routed.yaml",
	} {
		var out bytes.Buffer
		check(source.Execute(&out, network))
		check(os.WriteFile(filepath.Join("examples", "cluster-api", file), out.Bytes(), 0o644))
	}
}
