package cloudserver

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
)

// Mock changes how a zone's hosts and routers answer a command, such as StartCommand, until it is undone.
// The answer is "result:fail", or "wait:" and a number of milliseconds.
func (s *Server) Mock(ctx context.Context, zone, command, answer string) (undo func(context.Context) error, err error) {
	id, err := s.mock(ctx, zone, "name", command, "value", answer)
	return func(ctx context.Context) error { return s.unmock(ctx, id) }, err
}

// Fail has a zone's hosts and routers fail a command so many times. Undoing it tells how often they did.
func (s *Server) Fail(ctx context.Context, zone, command string, times int) (undo func(context.Context) (int, error), err error) {
	id, err := s.mock(ctx, zone, "name", command, "value", "result:fail", "count", strconv.Itoa(times))
	return func(ctx context.Context) (int, error) {
		left, err := Result[struct{ Count int }](ctx, s.API, "querySimulatorMock", "id", id)
		return times - left.Count, errors.Join(err, s.unmock(ctx, id))
	}, err
}

func (s *Server) mock(ctx context.Context, zone string, params ...string) (string, error) {
	steps := s.steps(ctx)
	made := result[struct{ ID json.Number }](steps, "configureSimulator", append(params, "zoneid", steps.find("listZones", zone))...)
	return made.ID.String(), steps.err
}

func (s *Server) unmock(ctx context.Context, id string) error {
	_, err := s.Call(ctx, "cleanupSimulatorMock", "id", id)
	return err
}
