package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"text/template"
)

//go:embed cluster-template.yaml.tmpl
var clusterTemplate string

// clusterTemplates writes a clusterctl template for each type of network. clusterctl wants each as
// one whole file, and they differ in a few lines.
func clusterTemplates() error {
	// Double braces belong to cloud-init.
	source, err := template.New("cluster").Delims("[[", "]]").Parse(clusterTemplate)
	if err != nil {
		return fmt.Errorf("cannot read the cluster template: %w", err)
	}
	for network, file := range map[string]string{
		"isolated": "cluster-template.yaml",
		"vpc":      "cluster-template-vpc.yaml",
		"shared":   "cluster-template-shared.yaml",
		"routed":   "cluster-template-routed.yaml",
	} {
		var out bytes.Buffer
		if err := source.Execute(&out, network); err != nil {
			return fmt.Errorf("cannot render %s: %w", file, err)
		}
		if err := os.WriteFile(filepath.Join("examples", "cluster-api", file), out.Bytes(), 0o644); err != nil {
			return err
		}
	}
	return nil
}
