package main

type onCallCommands struct{}
