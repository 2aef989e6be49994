"""The catalogue of notices: what the gateway itself, and not a model, says to the people who talk to a seed.

Keys and placeholders are settings, since `wording` names them. A notice that shows tools, groups, levels or config
ids has a twin, `KEY_public`, which does not. Customers get that one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from string import Formatter

PUBLIC = "_public"

NOTICES: Mapping[str, str] = {
    # Admission
    "not_admitted": "Sorry, I can only talk to people whom my team has admitted.",
    "ask_the_team": "Please ask them.",
    "team_was_asked": "I have asked the team to let you in, and will tell you if they do.",
    "show_your_id": "`whoami` shows the id that they need.",
    "admitted": "You have been let in. How can I help?",
    "no_seed": "No seed answers here. `whoami` shows this place's address, for a seed's `channels`.",
    "paired": "You are now the owner. Write to me any time; requests for approval will come to your direct messages.",
    "wrong_code": "That code is not valid. `seedgate run` prints one while there is no owner.",
    "wrong_code_public": "That code is not valid.",
    # A message that is not answered, or not yet
    "too_long": "That message is too long for me. The limit is {limit} characters.",
    "too_fast": (
        "You have reached my limit of messages, which is {limit} a minute, so I am skipping this one and any more for"
        " now. Please send it again in a minute."
    ),
    "paused": "My team has paused me. I have kept your message, and will answer it when I am resumed.",
    "input_blocked": "I cannot help with that message: a safety check refused it.",
    # Files and voice notes
    "file_unreadable": 'I could not read "{name}": {reason}.',
    "file_caveat": 'About "{name}": {caveat}.',
    "file_too_long": 'I read only the first {limit} characters of "{name}". Send the rest in parts.',
    "file_does_not_fit": (
        'I read only the beginning of "{name}": the rest does not fit my model. Send it in smaller parts.'
    ),
    "too_many_files": "I read at most {limit} files of a message, so I left out {count} more.",
    "too_many_earlier_files": "I read the last {limit} earlier files, and left out {count} more.",
    "first_frame_only": 'I can see only the first frame of "{name}".',
    "images_unseen": "I could not look at what you sent: my model cannot see images.",
    "voice_unreadable": "I could not listen to your voice note: {reason}.",
    "voice_too_long": "I took in only the first {limit} characters of your voice note.",
    "earlier_voice": "I did not listen to an earlier voice note. Forward it to me if it matters.",
    "file_not_posted": 'I could not post "{name}": {reason}.',
    "file_not_posted_public": 'I could not post "{name}".',
    # Approvals
    "needs_approval": "{tool} needs approval from {reviewers}. I will answer here after that.",
    "needs_approval_public": "This needs approval from my team. I will answer here after that.",
    "repeat": "{warning}",
    "repeat_public": "The same thing has been asked for before.",
    # A turn that ends without an answer
    "answer_blocked": "I had an answer, but a safety check held it back.",
    "answer_empty": "The model gave an empty answer.",
    "answer_cut": "The model's answer was cut short here.",
    "model_down": "I could not get an answer from the model.",
    "step_limit": "I stopped after {steps} steps without an answer.",
    "gave_up": "Something went wrong on my side, and I had to give up. The team has been told.",
    "seed_removed": "This seed has been removed.",
    "seed_removed_public": "I can no longer answer here.",
    "budget_spent": "Today's budget is spent. I can answer again after midnight, {timezone} time.",
    "share_spent": "Your share of today's budget is spent. I can answer again after midnight, {timezone} time.",
    "budget_held": "What is left of today's budget is held by other requests.",
    "price_unknown": "I cannot keep to my budget, since my model's price is not known.",
    "price_unknown_public": "I cannot answer at the moment. The team has been told.",
    "try_again": "Please try again.",
    "try_later": "Please try again shortly.",
    "try_busy": "It is busy just now. Please try again in a minute.",
    "try_slow": "It took too long to answer. Please try again shortly.",
    "try_otherwise": "It could not take this request. Please try again in other words.",
    "try_when_fixed": "The fault is on my side, and asking again will not help until it has been fixed.",
    "try_smaller": "Try a smaller request.",
    # What became of a turn's calls
    "already_ran": "What had already run, and was not undone: {calls}.",
    "already_ran_public": (
        "Part of your request had already run, and was not undone. Please check with us before you ask for it again."
    ),
    "cancelled": "Cancelled, and did not run: {calls}.",
    "cancelled_public": "What was waiting for approval is cancelled, and did not run.",
    "late_done": "{tool}, which was still running, has now finished, so there is no need to ask for it again.",
    "late_done_public": "What was still running has now finished, so there is no need to ask for it again.",
    "late_failed": "{tool}, which was still running, has now ended with an error.",
    "late_failed_public": "What was still running has now ended with an error.",
    "late_unknown": (
        "{tool}, which was still running, has been cut off. It may or may not have taken effect, so the reviewers"
        " have been asked."
    ),
    "late_unknown_public": (
        "What was still running has been cut off. It may have taken effect, so please do not ask for it again."
        " My team will check."
    ),
    # Stopping
    "stopped": "Stopped.",
    "nothing_stopped": "Nothing was stopped.",
    "nothing_running": "Nothing of yours is running here.",
    "stop_in_thread": "To stop what you asked for earlier, mention me in its thread with `stop`.",
    "not_answered": "Messages that I will not answer: {count}.",
    "goes_ahead": "Already approved, so it goes ahead: {calls}.",
    "goes_ahead_public": "What is already approved goes ahead, so there is no need to ask for it again.",
    "still_shared": "Still open, if someone else asked for it too: {calls}.",
    "still_shared_public": "A request stays open if someone else asked for it too.",
    # Handing over
    "handed_over": "I have passed this on to a person, who will answer you here.",
    "handed_back": "You are talking to the assistant again.",
    "left_thread": "I will stay out of this thread until somebody mentions me.",
    "nothing_to_leave": "I am not following a thread here, so there is none to leave.",
    "cannot_leave": "A person is answering through me here, so I have to stay.",
    # A turn's live message
    "live_working": "Working on it",
    "live_waiting": "Waiting for approval",
    "live_asking": "Waiting for your answer",
    "live_stopping": "Stopping",
    "live_stopped": "Stopped",
    "live_done": "Finished",
    "live_step_limit": "Paused at the step limit",
    "live_ended": "Not finished",
    "live_running": "Running {tools}…",
    "live_running_public": "One moment, please…",
    "live_steps": "Steps taken: {count}",
    "label_for": "For",
    "label_answer": "Answer",
    "label_done": "Done",
    "label_failed": "Failed",
    "label_not_run": "Not run",
    "label_unfinished": "Not finished",
    "button_stop": "Stop",
    "button_continue": "Continue",
    "not_your_turn": "Only the person who asked can do that.",
    "turn_is_over": "That is over already.",
    # A seed's question
    "question": "A question for you",
    "question_open": "Pick one, or write your own answer.",
    "question_chosen": "You have chosen.",
    "question_answered": "You answered in a message.",
    "question_closed": "This question is closed.",
    "question_not_yours": "This question is for someone else.",
    # A person's own account at a service
    "connect": "Sign in to {service}",
    "connect_open": "I have sent you a link in private, and will go on once you have signed in.",
    "connect_not_delivered": "If none has come, send me a direct message, and then ask for a new link here.",
    "connect_done": "You have signed in.",
    "connect_replaced": "You asked for a new link.",
    "connect_over": "This sign-in is over. Nothing ran.",
    "connect_link": (
        "To go on, I need your own account at {service}. [Sign in to {service}]({link})\n\n"
        "The link works once, and is for you alone. Do not pass it on."
    ),
    "connect_link_again": (
        "{service} wants a further permission for this. [Sign in to {service} again]({link})\n\n"
        "The link works once, and is for you alone. Do not pass it on."
    ),
    "connected": "Your account at {service} is connected. If that was not you, end it with the command `connections`.",
    "button_new_link": "New link",
    "button_cancel": "Cancel",
    "help_connections": "List the accounts that you have connected, or revoke one",
    "connections": "Your connected accounts:\n{connections}",
    "connection": "{service}, since {since}",
    "connection_idle": "{service}, since {since}, which needs a new sign-in",
    "no_connections": "You have connected no account. I will send you a link when I need one.",
    "connections_usage": "`connections revoke NAME` ends a connection.",
    "connections_in_private": "Ask me that in a direct message.",
    "connection_revoked": "{service} is disconnected.",
    "connection_unknown": "You have no connection to {service}.",
    # Commands
    "new": "Starting afresh. I have forgotten this conversation.",
    "nothing_to_forget": "There is nothing to forget here.",
    "new_in_thread": "For a thread, mention me in it with `new`.",
    "still_waiting": "Still waiting for approval: {calls}. `stop` cancels your own requests.",
    "still_waiting_public": "Something is still waiting for approval. `stop` cancels your own requests.",
    "status_seed": "**{name}** answers here, at the security level {level}.",
    "status_seed_public": "I answer here.",
    "status_paused": "It is paused, and keeps messages until it is resumed.",
    "status_paused_public": "I am paused, and keep messages until I am resumed.",
    "status_tools": "Tools: {tools}",  # customers do not get this line
    "status_turns": "Turns in progress: {running}. Waiting for approval: {waiting}.",
    "status_turns_public": "Messages in progress: {running}. Waiting for approval: {waiting}.",
    "pending": "Waiting for a decision:\n{requests}",
    "pending_public": "Requests that are waiting for a decision: {count}.",
    "nothing_pending": "Nothing is waiting.",
    "nothing_pending_here": "Nothing is waiting here.",
    "whoami": "You are {id}.",
    "whoami_known": "You are {id}, known here as {name}.",
    "whoami_known_public": "You are {id}.",
    "whoami_chat": "This chat is {address}.",
    "whoami_thread": "This thread is {address}.",
    "help": (
        "Commands:\n{commands}\n\nA mention followed by `new` or `stop` works everywhere."
        " With `leave`, I stop following a thread."
    ),
    "help_new": "Start afresh: forget this conversation",
    "help_stop": "Stop your turns here, and cancel your undecided requests",
    "help_status": "Show who answers here, and what it is doing",
    "help_pending": "List what waits for approval",
    "help_whoami": "Show the ids to put in the config",
    "help_whoami_public": "Show your id",
    "help_login": "Get a link that signs you in to the console",
    "help_help": "List the commands",
    # Signing in to the console
    "login_link": "[Sign in to the console]({link})\n\nThe link works once, for {minutes} minutes. Do not pass it on.",
    "login_local": (
        "It opens only on the machine where the gateway runs. For any other, ask the operator to set `http.public_url`."
    ),
    "login_private": "A link to the console is for one person alone.",
    "login_refused": "The console is not open to you. Its operator can add you to `people`; `whoami` shows your id.",
    "login_refused_public": "There is nothing here for you to sign in to.",
    "login_unsure": "I could not look up your roles just now. Please try again in a minute.",
    "login_off": "This gateway has no console. The operator can turn it on by removing `http: off` from gateway.yaml.",
    "login_not_here": "You are in the console already. To sign in a browser, send me `login` on a chat platform.",
    # Tips
    "help_tip": "Send a lead, which may become a public post",
    "no_tips": "No seed takes tips here. An operator can set `posting.tips` on one.",
    "no_tips_public": "I take no tips here.",
    "tip_empty": "Write your lead after the command, as in `tip The library now lends telescopes`.",
    "tip_too_long": "That tip is too long. The limit is {limit} characters.",
    "too_many_tips": "You have reached your limit of tips, which is {limit} an hour. Please try again later.",
    "tip_taken": "Thank you for the tip. It may become a post.",
    "tip_declined": "Thank you for the tip. I will not post about it just now.",
    "tip_later": "Thank you for the tip, but I cannot post any more just now. Please send it again later.",
}

_KINDS_OF = dict.fromkeys(("try_busy", "try_slow", "try_otherwise", "try_when_fixed"), "try_later")
"""Each of these takes the replacement of a more general notice unless it has its own, so that languages do not mix."""


def placeholders(text: str) -> set[str]:
    """Each as it is written between its braces. Raises `ValueError` if a brace has no partner."""
    return {
        name + (f"!{conversion}" if conversion else "") + (f":{spec}" if spec else "")
        for _, name, spec, conversion in Formatter().parse(text)
        if name is not None
    }


@dataclass(frozen=True)
class Wording:
    """The notices as they read in one place: with the operator's `replacements`, and if `public` for customers."""

    replacements: Mapping[str, str] = field(default_factory=dict)
    public: bool = False

    def say(self, key: str, /, **values: object) -> str:
        """Nothing is escaped here. `values` may have more than the text uses."""
        return self._text(key).format_map(values)

    def _text(self, key: str) -> str:
        own = self.replacements.get(key) or self.replacements.get(_KINDS_OF.get(key, key))
        if not (self.public and (twin := key + PUBLIC) in NOTICES):
            return own or NOTICES[key]
        # One replacement serves for both, unless it would fill in what customers may not see.
        fits = own and placeholders(own) <= placeholders(NOTICES[twin])
        return self.replacements.get(twin) or (own if own and fits else NOTICES[twin])


STANDARD = Wording()
"""For models, operators and the audit chain."""
