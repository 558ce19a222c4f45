//go:build !linux

package datacenter

import "net/http"

// Outside returns nil, because only Linux has enclosures.
func Outside() *http.Transport { return nil }
