package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"strconv"

	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/encoding/cbor"
	smithyhttp "github.com/aws/smithy-go/transport/http"
	"github.com/aws/smithy-go/transport/http/protocol/awsjson"
	"github.com/aws/smithy-go/transport/http/protocol/rpcv2"
)

// Response is an encoded answer.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Reply encodes output, a pointer to the operation's Output struct.
func (r *Request) Reply(output any, requestID string) (Response, error) {
	shape, ok := output.(smithy.Serializable)
	if !ok {
		return Response{}, fmt.Errorf("%T is not a struct of the AWS SDK", output)
	}
	shape = withZeros(shape)
	if r.protocol.isQuery() {
		return r.response(http.StatusOK, r.xmlReply(shape, requestID), requestID), nil
	}
	body, err := r.protocol.encode(shape)
	return r.response(http.StatusOK, body, requestID), err
}

func (r *Request) xmlReply(shape smithy.Serializable, requestID string) []byte {
	var w xmlWriter
	w.begin(r.Operation + "Response")
	if r.protocol == ec2Query {
		w.escaped("requestId", requestID)
		shape.Serialize(&w)
	} else {
		w.begin(r.Operation + "Result")
		shape.Serialize(&w)
		w.end()
		w.begin("ResponseMetadata")
		w.escaped("RequestId", requestID)
		w.end()
	}
	w.end()
	return w.buf.Bytes()
}

// encode borrows the SDK's encoder: in JSON and CBOR, a response body has the same form as a request body.
func (p protocol) encode(shape smithy.Serializable) ([]byte, error) {
	anything := smithy.NewSchema(smithy.ShapeID{}, smithy.ShapeTypeStructure, 0)
	service := smithy.NewServiceSchema(anything, "")
	var client smithyhttp.ClientProtocol = awsjson.New11(service)
	if p == rpcCBOR {
		client = rpcv2.NewCBOR(service)
	}
	carrier, _ := smithyhttp.NewStackRequest().(*smithyhttp.Request)
	operation := smithy.NewOperationSchema(anything, anything, anything)
	if err := client.SerializeRequest(context.Background(), operation, shape, carrier); err != nil {
		return nil, err
	}
	if carrier.GetStream() == nil {
		return nil, nil
	}
	return io.ReadAll(carrier.GetStream())
}

// Fail encodes an error. code is the one that the client is to see.
func (r *Request) Fail(code, message, requestID string) Response {
	status, blame := statusOf(code), "Sender"
	if status >= http.StatusInternalServerError {
		blame = "Receiver"
	}
	var body []byte
	switch r.protocol {
	case json10, json11:
		body, _ = json.Marshal(map[string]string{"__type": code, r.messageKey(): message}) // Strings always encode.
	case rpcCBOR:
		body = cbor.Encode(cbor.Map{"__type": cbor.String(code), "message": cbor.String(message)})
	case awsQuery, ec2Query:
		body = r.xmlError(code, message, blame, requestID)
	}
	response := r.response(status, body, requestID)
	if r.Service == "cloudwatch" {
		response.Header.Set("X-Amzn-Query-Error", code+";"+blame)
	}
	return response
}

func (r *Request) messageKey() string {
	if r.Service == "application-autoscaling" {
		return "Message"
	}
	return "message"
}

func (r *Request) xmlError(code, message, blame, requestID string) []byte {
	var w xmlWriter
	outer, idName := []string{"ErrorResponse", "Error"}, "RequestId"
	if r.protocol == ec2Query {
		outer, idName = []string{"Response", "Errors", "Error"}, "RequestID"
	}
	for _, name := range outer {
		w.begin(name)
	}
	if r.protocol == awsQuery {
		w.escaped("Type", blame)
	}
	w.escaped("Code", code)
	w.escaped("Message", message)
	for range outer[1:] {
		w.end()
	}
	w.escaped(idName, requestID)
	w.end()
	return w.buf.Bytes()
}

// statusOf follows the "Errors" sections of the services' API references. Clients retry on 5xx.
func statusOf(code string) int {
	switch code {
	case "InternalFailure", "InternalError", "InternalServerError", "InternalServiceException", "ServerException",
		"ResourceContention", "ConcurrentUpdateException", "ServiceLinkedRoleFailure":
		return http.StatusInternalServerError
	case "ServiceUnavailable", "RequestLimitExceeded":
		return http.StatusServiceUnavailable
	case "AccessDenied", "UnauthorizedOperation":
		return http.StatusForbidden
	case "ResourceNotFound":
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}

func (r *Request) response(status int, body []byte, requestID string) Response {
	header := http.Header{"X-Amzn-Requestid": {requestID}}
	switch r.protocol {
	case json10:
		header.Set("Content-Type", "application/x-amz-json-1.0")
	case json11:
		header.Set("Content-Type", "application/x-amz-json-1.1")
	case rpcCBOR:
		header.Set("Content-Type", "application/cbor")
		header.Set("Smithy-Protocol", "rpc-v2-cbor")
	case awsQuery, ec2Query:
		header.Set("Content-Type", "text/xml")
	}
	if r.Service == "dynamodb" {
		header.Set("X-Amz-Crc32", strconv.FormatUint(uint64(crc32.ChecksumIEEE(body)), 10))
	}
	return Response{status, header, body}
}
