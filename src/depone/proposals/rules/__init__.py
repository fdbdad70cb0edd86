"""Pure judgement: nothing here touches the outside world."""
