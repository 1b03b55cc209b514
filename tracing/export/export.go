// Package export sends spans to a collector by OTLP, as the standard OTEL_* variables say.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// flushPatience bounds how long a collector can delay the end of the process.
const flushPatience = 5 * time.Second

// Start returns the process's tracer, and a function that sends the last spans. Unless the variables
// name a collector, the tracer records nothing. A fault is logged, and stops nothing but tracing:
// the variables are often inherited from a client that set them for itself.
func Start(version string, logger *slog.Logger) (tracer trace.Tracer, flush func()) {
	report := func(err error) { logger.Error("cannot export traces", "error", err) }
	provider, err := newProvider(version, report)
	if err != nil {
		report(err)
	}
	if provider == nil {
		return noop.Tracer{}, func() {}
	}
	return provider.Tracer("codemode", trace.WithInstrumentationVersion(version)), func() {
		ctx, cancel := context.WithTimeout(context.Background(), flushPatience)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			report(err)
		}
	}
}

// newProvider returns nil if tracing is off.
func newProvider(version string, report func(error)) (*sdk.TracerProvider, error) {
	exporters := setting("OTEL_TRACES_EXPORTER")
	if exporters == "" && otlpSetting("ENDPOINT") != "" {
		exporters = "otlp"
	}
	switch {
	case exporters == "", exporters == "none", setting("OTEL_SDK_DISABLED") == "true":
		return nil, nil
	case !strings.Contains(exporters, "otlp"):
		return nil, fmt.Errorf("OTEL_TRACES_EXPORTER is %q, and codemode has only otlp and none", exporters)
	case otlpSetting("PROTOCOL") == "grpc":
		return nil, errors.New("the protocol is grpc, and codemode sends OTLP over HTTP; set OTEL_EXPORTER_OTLP_TRACES_PROTOCOL=http/protobuf, " +
			"and OTEL_EXPORTER_OTLP_TRACES_ENDPOINT to the collector's HTTP address, such as http://localhost:4318/v1/traces")
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(report))
	exporter, err := otlptracehttp.New(context.Background())
	if err != nil {
		return nil, err
	}
	// Of a malformed OTEL_RESOURCE_ATTRIBUTES, the rest is used, and the provider reports the fault.
	service, _ := resource.New(context.Background(), resource.WithTelemetrySDK(),
		resource.WithAttributes(attribute.String("service.name", "codemode"), attribute.String("service.version", version)),
		resource.WithFromEnv())
	return sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(service)), nil
}

func setting(variable string) string { return strings.ToLower(strings.TrimSpace(os.Getenv(variable))) }

func otlpSetting(name string) string {
	return cmp.Or(setting("OTEL_EXPORTER_OTLP_TRACES_"+name), setting("OTEL_EXPORTER_OTLP_"+name))
}
