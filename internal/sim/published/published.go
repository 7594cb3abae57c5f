// Package published simulates EventBridge's default bus and CloudWatch's custom metrics as far as keeping what they are
// sent. There are no rules, and no alarm reads a metric. The limits are those of the two API references.
package published

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudwatch"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"cfn-ecs-capacity/internal/sim/cloud"
)

const (
	mostEntries = 10
	// mostBytes is the lower of the two limits that AWS has documented for a call's entries.
	mostBytes = 256 << 10
	mostData  = 1000
)

// Event is an event on the default bus.
type Event struct {
	Time       time.Time       `json:"time"`
	Source     string          `json:"source"`
	DetailType string          `json:"detail-type"`
	Resources  []string        `json:"resources"`
	Detail     json.RawMessage `json:"detail"`
}

// Datum is one value of a metric.
type Datum struct {
	Time time.Time
	// Series is the namespace, the name, and the name and value of each dimension, with spaces between them.
	Series string
	Value  float64
}

// Service holds what one account has been sent, oldest first.
type Service struct {
	Events []Event
	Data   []Datum
}

// New registers both operations.
func New(g *cloud.Gateway) *Service {
	s := &Service{}
	cloud.Handle(g, "events", "PutEvents", s.putEvents, "Entries")
	cloud.Handle(g, "cloudwatch", "PutMetricData", s.putMetricData, "Namespace", "MetricData")
	return s
}

// Of returns the data of one series.
func (s *Service) Of(series string) []Datum {
	return slices.DeleteFunc(slices.Clone(s.Data), func(d Datum) bool { return d.Series != series })
}

func (s *Service) putEvents(c *cloud.Call, in *eventbridge.PutEventsInput) (*eventbridge.PutEventsOutput, error) {
	size := 0
	for _, e := range in.Entries {
		if bus := aws.ToString(e.EventBusName); bus != "" && bus != "default" {
			return nil, cloud.NotModelled("an event bus other than the default one")
		}
		size += len(aws.ToString(e.Source) + aws.ToString(e.DetailType) + aws.ToString(e.Detail) + strings.Join(e.Resources, ""))
	}
	if len(in.Entries) == 0 || len(in.Entries) > mostEntries || size >= mostBytes {
		return nil, cloud.Errorf("ValidationException", "A request has 1 to %d entries, of less than %d bytes in all", mostEntries, mostBytes)
	}
	out := &eventbridge.PutEventsOutput{}
	for _, e := range in.Entries {
		result := types.PutEventsResultEntry{ErrorCode: refusalOf(e)}
		if result.ErrorCode != nil {
			out.FailedEntryCount++
		} else {
			s.Events = append(s.Events, Event{c.At, *e.Source, *e.DetailType, e.Resources, json.RawMessage(*e.Detail)})
			result.EventId = aws.String("simulated-" + strconv.Itoa(len(s.Events)))
		}
		out.Entries = append(out.Entries, result)
	}
	return out, nil
}

// refusalOf returns one of the codes that the reference lists for PutEventsResultEntry, or nil.
func refusalOf(e types.PutEventsRequestEntry) *string {
	switch {
	case e.Source == nil || e.DetailType == nil || e.Detail == nil:
		return aws.String("InvalidArgument")
	case strings.HasPrefix(*e.Source, "aws."):
		return aws.String("NotAuthorizedForSourceException")
	case !json.Valid([]byte(*e.Detail)):
		return aws.String("MalformedDetail")
	}
	return nil
}

func (s *Service) putMetricData(c *cloud.Call, in *cloudwatch.PutMetricDataInput) (*cloudwatch.PutMetricDataOutput, error) {
	if len(in.MetricData) == 0 || len(in.MetricData) > mostData {
		return nil, cloud.Errorf("InvalidParameterValue", "A request has 1 to %d metrics", mostData)
	}
	for _, d := range in.MetricData {
		if d.Value == nil {
			return nil, cloud.NotModelled("a metric that is not one value")
		}
		series := []string{aws.ToString(in.Namespace), aws.ToString(d.MetricName)}
		for _, dimension := range d.Dimensions {
			series = append(series, aws.ToString(dimension.Name), aws.ToString(dimension.Value))
		}
		s.Data = append(s.Data, Datum{c.At, strings.Join(series, " "), *d.Value})
	}
	return &cloudwatch.PutMetricDataOutput{}, nil
}
