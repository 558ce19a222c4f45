// Command provider runs the controllers of the managed resources and of clusters.
package main

import (
	"time"

	"github.com/provider-cloudstack/provider-cloudstack/internal/manager"
	"github.com/provider-cloudstack/provider-cloudstack/internal/manager/provider"
)

func main() { manager.Main("provider", 45*time.Second, provider.Run) }
