// Package monitoring tests the alerts and the dashboard in examples/operations.
package monitoring
