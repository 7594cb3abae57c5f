package cloud

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"cfn-ecs-capacity/internal/sim/wire"
)

// Locked runs fn with the account to itself, after bringing the virtual clock up to date. While the gateway serves a
// socket, everything else that touches the account must go through Locked. It does not nest.
func (g *Gateway) Locked(fn func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.pace != nil {
		g.Loop.Wait(nil, g.pace()-g.Loop.Elapsed())
	}
	fn()
}

// ServeHTTP serves AWS's APIs to clients in other processes. An access key that the gateway did not issue acts as the
// administrator. No latency is added.
func (g *Gateway) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if g.mounted(r) {
		g.mounts.ServeHTTP(w, r)
		return
	}
	req, err := readRequest(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	var response wire.Response
	g.Locked(func() { response, err = g.answerRemote(r, req) })
	if err != nil {
		panic(http.ErrAbortHandler) // How net/http is told to drop the connection.
	}
	maps.Copy(w.Header(), response.Header)
	w.WriteHeader(response.Status)
	_, _ = w.Write(response.Body) // The client has gone, if this fails.
}

func (g *Gateway) answerRemote(r *http.Request, req *wire.Request) (response wire.Response, err error) {
	defer func() { // The SDKs check required parameters; a hand-written request may lack one that a service counts on.
		if cause := recover(); cause != nil {
			response, err = g.encode(req, nil, Errorf("InternalFailure", "the simulator failed: %v", cause))
		}
	}()
	who, known := g.identify(r.Context(), accessKey(r))
	if !known {
		who.principal = Admin()
	}
	if who.invocation.Killed() {
		return wire.Response{}, ErrKilled
	}
	return g.answer(r.Context(), req, who, func(context.Context, time.Duration) error { return nil })
}

// Server is a gateway on a loopback socket, with its clock tied to the wall clock.
type Server struct {
	// URL is what clients take as their endpoint.
	URL string

	gateway *Gateway
	http    *http.Server
	stopped chan error
}

// Listen serves the gateway at a loopback address, such as "127.0.0.1:0", until Close. Meanwhile virtual time passes
// speed times as fast as real time.
func (g *Gateway) Listen(address string, speed float64) (*Server, error) {
	if !(speed > 0 && speed <= MaxSpeed) {
		return nil, fmt.Errorf("the speed must be above 0 and at most %d, not %v", MaxSpeed, speed)
	}
	at, err := loopback(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(at))
	if err != nil {
		return nil, err
	}
	g.Locked(func() {
		began, elapsed := time.Now(), g.Loop.Elapsed()
		g.pace = func() time.Duration { return elapsed + time.Duration(float64(time.Since(began))*speed) }
	})
	s := &Server{
		URL: "http://" + listener.Addr().String(), gateway: g, stopped: make(chan error, 1),
		http: &http.Server{Handler: g, ReadHeaderTimeout: time.Minute},
	}
	go func() { s.stopped <- s.http.Serve(listener) }()
	return s, nil
}

// MaxSpeed lets a server run for weeks before the virtual clock reaches the end of its range.
const MaxSpeed = 3600

// loopback refuses any other address, because the gateway lets every caller in.
func loopback(address string) (netip.AddrPort, error) {
	literal := address
	if port, ok := strings.CutPrefix(address, "localhost:"); ok {
		literal = "127.0.0.1:" + port
	}
	at, err := netip.ParseAddrPort(literal)
	if err != nil || !at.Addr().IsLoopback() {
		return at, fmt.Errorf("%q is not a loopback address and port, such as 127.0.0.1:4566", address)
	}
	return at, nil
}

// Close stops serving, and stops the clock.
func (s *Server) Close() error {
	err := s.http.Close()
	s.gateway.Locked(func() { s.gateway.pace = nil })
	if served, first := <-s.stopped; first {
		close(s.stopped)
		if !errors.Is(served, http.ErrServerClosed) {
			return served
		}
	}
	return err
}
