package installation

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
)

// buckets is an HTTP client that answers as much of S3 as the installer and this package call.
type buckets map[string]map[string][]byte

func (b buckets) Do(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	w := httptest.NewRecorder()
	b.serve(w, r, body)
	return w.Result(), nil
}

func (b buckets) serve(w http.ResponseWriter, r *http.Request, body []byte) {
	name, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch bucket := b[name]; {
	case key == "" && r.Method == http.MethodPut:
		b[name] = map[string][]byte{}
	case bucket == nil:
		refuse(w, http.StatusNotFound, "NoSuchBucket")
	case key != "":
		serveObject(w, r, bucket, key, body)
	case r.Method == http.MethodGet:
		list := "<ListBucketResult>"
		for _, key := range slices.Sorted(maps.Keys(bucket)) {
			list += "<Contents><Key>" + key + "</Key></Contents>"
		}
		fmt.Fprint(w, list, "</ListBucketResult>")
	case len(bucket) > 0:
		refuse(w, http.StatusConflict, "BucketNotEmpty")
	default:
		delete(b, name)
	}
}

func serveObject(w http.ResponseWriter, r *http.Request, bucket map[string][]byte, key string, body []byte) {
	const header = "X-Amz-Checksum-Sha256"
	switch data, exists := bucket[key]; {
	case r.Method == http.MethodDelete:
		delete(bucket, key)
	case r.Method == http.MethodPut && r.Header.Get(header) != "" && r.Header.Get(header) != checksum(body):
		refuse(w, http.StatusBadRequest, "BadDigest")
	case r.Method == http.MethodPut:
		bucket[key] = body
	case !exists:
		refuse(w, http.StatusNotFound, "NoSuchKey")
	case r.Method == http.MethodHead:
		w.Header().Set(header, checksum(data))
	default:
		_, _ = w.Write(data) // A recorder takes everything.
	}
}

func checksum(data []byte) string {
	sum := sha256.Sum256(data)
	return base64.StdEncoding.EncodeToString(sum[:])
}

func refuse(w http.ResponseWriter, status int, code string) {
	http.Error(w, "<Error><Code>"+code+"</Code></Error>", status)
}
