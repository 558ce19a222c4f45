// Command function is the composition function for the project's composites.
package main

import (
	"flag"
	"fmt"
	"os"

	sdk "github.com/crossplane/function-sdk-go"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/provider-cloudstack/provider-cloudstack/internal/compose/function"
)

// maxRequestBytes has room for a cluster with thousands of rules.
const maxRequestBytes = 64 << 20

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "function:", err)
		os.Exit(1)
	}
}

func run() error {
	address := flag.String("address", sdk.DefaultAddress, "Address to serve gRPC on.")
	certs := flag.String("tls-certs-dir", os.Getenv("TLS_SERVER_CERTS_DIR"), "Folder with tls.crt, tls.key and ca.crt.")
	insecure := flag.Bool("insecure", false, "Serve without TLS, for local rendering.")
	metrics := flag.String("metrics-address", sdk.DefaultMetricsAddress, "Address to serve Prometheus metrics on; empty for none.")
	debug := flag.Bool("debug", false, "Log in detail.")
	flag.Parse()

	log, err := sdk.NewLogger(*debug)
	if err != nil {
		return err
	}
	// The SDK's server cannot be stopped. A call that is cut off has changed nothing, and Crossplane
	// makes it again, so the process simply ends.
	ctx := signals.SetupSignalHandler()
	failed := make(chan error, 1)
	go func() {
		failed <- sdk.Serve(&function.Function{Log: log},
			sdk.Listen("tcp", *address),
			sdk.MTLSCertificates(*certs),
			sdk.Insecure(*insecure),
			sdk.WithMetricsServer(*metrics),
			sdk.MaxRecvMessageSize(maxRequestBytes))
	}()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}
