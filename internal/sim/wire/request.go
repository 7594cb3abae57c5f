// Package wire is the server's side of AWS's protocols: it decodes requests into the SDK's Input structs and encodes
// its Output structs as responses. Member names and shapes come from the SDK's own schemas.
package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"reflect"
	"strings"
)

type protocol int

const (
	json10 protocol = iota
	json11
	rpcCBOR
	awsQuery
	ec2Query
)

func (p protocol) isQuery() bool { return p == awsQuery || p == ec2Query }

type service struct {
	// name is the IAM prefix.
	name string
	// target names the service in JSON and CBOR requests, and version in query requests.
	target, version string
}

func services() [10]service {
	return [...]service{
		{"ecs", "AmazonEC2ContainerServiceV20141113", ""},
		{"dynamodb", "DynamoDB_20120810", ""},
		{"application-autoscaling", "AnyScaleFrontendService", ""},
		{"codedeploy", "CodeDeploy_20141006", ""},
		{"cloudwatch", "GraniteServiceVersion20100801", "2010-08-01"},
		{"events", "AWSEvents", ""},
		{"autoscaling", "", "2011-01-01"},
		{"cloudformation", "", "2010-05-15"},
		{"ec2", "", "2016-11-15"},
		{"sts", "", "2011-06-15"},
	}
}

// Request is a call whose protocol and operation are known.
type Request struct {
	// Service is the IAM prefix. For a service that this package does not know, it is what the request called it.
	Service, Operation string

	protocol protocol
	body     []byte
	form     url.Values
}

// UnknownMemberError reports a parameter that this version of the SDK does not have, or that cannot be decoded into it.
type UnknownMemberError struct{ Name string }

func (e *UnknownMemberError) Error() string { return "unknown parameter " + e.Name }

// Parse recognises the protocol, service and operation of a request with the given body.
func Parse(r *http.Request, body []byte) (*Request, error) {
	if target := r.Header.Get("X-Amz-Target"); target != "" {
		name, operation, _ := strings.Cut(target, ".")
		req := &Request{Service: serviceCalled(name), Operation: operation, protocol: json11, body: body}
		if strings.HasSuffix(r.Header.Get("Content-Type"), "1.0") {
			req.protocol = json10
		}
		return req, nil
	}
	if r.Header.Get("Smithy-Protocol") == "rpc-v2-cbor" {
		name, operation, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/service/"), "/operation/")
		return &Request{Service: serviceCalled(name), Operation: operation, protocol: rpcCBOR, body: body}, nil
	}
	return parseQuery(r.URL.RawQuery + "&" + string(body))
}

func parseQuery(encoded string) (*Request, error) {
	form, err := url.ParseQuery(encoded)
	if err != nil || !form.Has("Action") || !form.Has("Version") {
		return nil, errors.New("not an AWS request in the JSON, CBOR or query protocol")
	}
	req := &Request{Service: serviceCalled(form.Get("Version")), Operation: form.Get("Action"), protocol: awsQuery, form: form}
	if req.Service == "ec2" {
		req.protocol = ec2Query
	}
	form.Del("Action")
	form.Del("Version")
	return req, nil
}

func serviceCalled(name string) string {
	for _, s := range services() {
		if name != "" && (name == s.target || name == s.version) {
			return s.name
		}
	}
	return name
}

// Decode fills input, a pointer to the operation's Input struct. An absent list stays nil; an empty one does not.
func (r *Request) Decode(input any) error {
	document, err := r.document()
	if err != nil {
		return fmt.Errorf("malformed request body: %w", err)
	}
	schema, err := schemaOf(input)
	if err != nil {
		return err
	}
	return r.protocol.bind(reflect.ValueOf(input).Elem(), schema, document)
}

// document returns the body as maps, lists and scalars.
func (r *Request) document() (document any, err error) {
	switch {
	case r.protocol.isQuery():
		return queryDocument(r.form)
	case len(r.body) == 0:
		return map[string]any{}, nil
	case r.protocol == rpcCBOR:
		return cborDocument(r.body)
	}
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.UseNumber()
	err = decoder.Decode(&document)
	return document, err
}
